// Narrows the list of misses, and chooses a threshold. Without this script, every miss is shown.
// What the reader has chosen is kept in the address, so that Back, a reload and a link all keep it.
const PAGE = 20;

// Set before the rows are read, so that thousands of them are never laid out.
document.documentElement.classList.add("scripted");

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const number = (count) => count.toLocaleString("en");
const folded = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();

const NO_FILTER = { search: "", expert: "", from: "", to: "", rows: "" };
const painters = [];
let view = {};
let saving;

function paint() {
  for (const painter of painters) painter();
}

function address() {
  return `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`;
}

// Browsers refuse a page that writes to its history at every step of a slider.
function adjust(changes) {
  Object.assign(view, changes);
  paint();
  clearTimeout(saving);
  saving = setTimeout(() => history.replaceState(history.state, "", address()), 150);
}

// A jump that Back undoes, down to which control had the focus.
function jump(control, section, changes = {}) {
  clearTimeout(saving);
  history.replaceState({ focus: all("a, button").indexOf(control) }, "", address());
  Object.assign(view, changes);
  history.pushState(null, "", address());
  paint();
  section.scrollIntoView();
  section.querySelector("h2").focus({ preventScroll: true });
}

function restore() {
  clearTimeout(saving);
  view = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  paint();
  all("a, button")[history.state?.focus]?.focus({ preventScroll: true });
}

function setUpMisses() {
  const [search, expert, clear, more] = ["[type=search]", "select", "#clear", "#more"].map(one);
  const misses = all("#misses tbody tr").map((row) => ({
    row,
    ...row.dataset,
    question: folded(row.querySelector("bdi").textContent),
  }));
  let shown = [];

  painters.push(() => {
    const words = folded(view.search ?? "");
    const found = misses.filter(
      ({ from, to, question }) =>
        (!view.expert || view.expert === from || view.expert === to) &&
        (!view.from || (view.from === from && view.to === to)) &&
        question.includes(words),
    );
    for (const { row } of shown) row.classList.remove("shown");
    shown = found.slice(0, Number(view.rows) || PAGE);
    for (const { row } of shown) row.classList.add("shown");

    const subject = view.from ? `${view.from} → ${view.to}` : view.expert;
    const filters = [subject, words && `“${view.search.trim()}”`].filter(Boolean).join(" and ");
    one(".controls output").textContent =
      `Showing ${number(shown.length)} of ${number(found.length)}` +
      (filters && ` for ${filters} (${number(misses.length)} in all)`);
    search.value = view.search ?? "";
    expert.value = view.expert ?? "";
    clear.hidden = !filters;
    more.hidden = shown.length === found.length;
  });

  search.oninput = () => adjust({ search: search.value, rows: "" });
  expert.onchange = () => adjust({ ...NO_FILTER, search: search.value, expert: expert.value });
  clear.onclick = () => {
    adjust(NO_FILTER);
    expert.focus();
  };
  more.onclick = () => {
    const before = shown.length;
    adjust({ rows: before + Math.min(4 * before, 500) });
    shown[before].row.tabIndex = -1;
    shown[before].row.focus();
  };
  for (const button of all("button[data-from], button[data-expert]")) {
    button.onclick = () => jump(button, one("#misses"), { ...NO_FILTER, ...button.dataset });
  }
}

function setUpThreshold() {
  const [slider, copy, line] = ["[type=range]", ".setting button", ".setting code"].map(one);
  const rows = all("[data-threshold]");
  const thisRun = rows[slider.defaultValue];

  painters.push(() => {
    const chosen = rows.find((row) => row.dataset.threshold === view.threshold) ?? thisRun;
    const { threshold } = chosen.dataset;
    const [, accuracy, coverage, precision] = [...chosen.cells].map((cell) => cell.textContent);
    for (const row of rows) row.setAttribute("aria-current", row === chosen);
    for (const end of ["x1", "x2"]) one(".chosen").setAttribute(end, `${threshold * 100}%`);
    slider.value = rows.indexOf(chosen);
    const figures = `accuracy ${accuracy}, coverage ${coverage}, precision ${precision}`;
    one(".setting output").textContent = slider.ariaValueText = `At ${threshold}: ${figures}`;
    line.querySelector("span").textContent = threshold;
    copy.textContent = "Copy";
  });

  slider.oninput = () => adjust(rows[slider.value].dataset);
  for (const row of rows) row.onclick = () => adjust(row.dataset);
  copy.onclick = () => {
    // The newer clipboard API is missing where CI serves reports over plain HTTP.
    getSelection().selectAllChildren(line);
    if (document.execCommand("copy")) copy.textContent = "Copied";
  };
}

// Tab stops once in a group of hundreds of buttons, and the arrow keys move within it.
function useArrowKeys(buttons) {
  let current = buttons[0];
  const otherRow = (button) => button.offsetTop !== current.offsetTop;
  for (const [index, button] of buttons.entries()) {
    button.tabIndex = index ? -1 : 0;
    button.onfocus = () => {
      current.tabIndex = -1;
      current = button;
      current.tabIndex = 0;
    };
    button.onkeydown = (event) => {
      const [before, after] = [buttons.slice(0, index), buttons.slice(index + 1)];
      const next = {
        ArrowLeft: before.at(-1),
        ArrowRight: after[0],
        ArrowUp: before.findLast(otherRow),
        ArrowDown: after.find(otherRow),
        Home: before[0],
        End: after.at(-1),
      }[event.key];
      if (!next || event.altKey || event.metaKey) return;
      event.preventDefault();
      next.focus();
    };
  }
}

addEventListener("DOMContentLoaded", () => {
  if (one(".controls")) setUpMisses();
  if (one(".chooser")) setUpThreshold();
  useArrowKeys(all("button.cell"));
  for (const link of all("nav a")) {
    link.onclick = (event) => {
      event.preventDefault();
      jump(link, one(link.hash));
    };
  }
  addEventListener("popstate", restore);
  restore();
});
