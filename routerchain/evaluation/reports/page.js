// Narrows the list of misses. Without this script, the page shows them all.
const PAGE = 50;
const section = document.getElementById("misses");
const search = section.querySelector("input");
const all = document.getElementById("all");
const more = document.getElementById("more");
const rows = [...section.querySelectorAll("tbody tr")];

let chosen = {};
let limit = PAGE;

function fits(row) {
  const { from, to } = row.dataset;
  if (chosen.expert && chosen.expert !== from && chosen.expert !== to) return false;
  if (chosen.from && (chosen.from !== from || chosen.to !== to)) return false;
  return row.textContent.toLowerCase().includes(search.value.trim().toLowerCase());
}

function show(choice, count = PAGE) {
  chosen = choice;
  limit = count;
  const found = rows.filter(fits);
  const shown = new Set(found.slice(0, limit));
  for (const row of rows) row.hidden = !shown.has(row);
  const subject = chosen.from ? `${chosen.from} → ${chosen.to}` : chosen.expert;
  const label = `${found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  section.querySelector("output").textContent = subject ? `${label}: ${subject}` : label;
  all.hidden = found.length === rows.length;
  more.hidden = found.length <= limit;
}

if (search) {
  search.addEventListener("input", () => show(chosen));
  more.addEventListener("click", () => show(chosen, limit * 4));
  all.addEventListener("click", () => {
    search.value = "";
    show({});
  });
  for (const button of document.querySelectorAll("button[data-from], button[data-expert]")) {
    button.addEventListener("click", () => {
      search.value = "";
      show(button.dataset);
      section.scrollIntoView();
    });
  }
  show({});
}
