// Starts the page, asks for a key, and follows the address: #review, #CONVERSATION, or a new chat.

import { adviceFor } from "./advice.js";
import * as api from "./api.js";
import { forgetCatalog, refreshCatalog } from "./catalog.js";
import * as composer from "./composer.js";
import { Conversation } from "./conversation.js";
import { $, say } from "./dom.js";
import { showReview } from "./review.js";
import { Sidebar } from "./sidebar.js";
import { showWelcome } from "./welcome.js";

const POLL_MILLISECONDS = 2000;
const PREFIX = "playground-";

const sidebar = new Sidebar(reporting(remove));
const asking = new Map(); // by id, the conversations that have a turn under way
let open = null;
let hasStarted = false;

/** The action, with its failure shown at the top of the page. */
function reporting(action) {
  return async (...given) => {
    try {
      await action(...given);
    } catch (error) {
      if (error.code === "invalid_api_key") askForKey();
      else say($("problem"), adviceFor(error));
    }
  };
}

async function poll() {
  const { changed, problem } = await refreshCatalog();
  $("unlock").close();
  say($("problem"), problem && `The last edit to the catalog is not being served.\n${problem}`);
  if (changed) {
    showWelcome((question) => open.ask(question));
    composer.showVariables();
  }
  if (!hasStarted) {
    hasStarted = true;
    await Promise.all([follow(), sidebar.refresh()]);
  } else if (open?.isWaiting && !open.isAsking) await open.catchUp();
}

async function follow() {
  const place = location.hash.slice(1);
  const isReview = place === "review";
  $("chat").hidden = $("menu").hidden = $("skip").hidden = isReview;
  $("review").hidden = !isReview;
  $("to-chat").ariaCurrent = isReview ? null : "page";
  $("to-review").ariaCurrent = isReview ? "page" : null;
  $("sidebar").hidePopover();
  if (isReview) return showReview();

  const isKnown = place.startsWith(PREFIX);
  if (place !== open?.id) {
    open = asking.get(place) ?? new Conversation(isKnown ? place : newId(), reporting(changed));
    open.show();
  }
  $("to-chat").href = `#${isKnown ? place : ""}`;
  sidebar.mark(open.id);
  composer.focusBox();
  if (isKnown && !open.isAsking) await open.load();
}

// crypto.randomUUID is missing on a page that is served to another machine without TLS.
const newId = () => PREFIX + crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

async function changed(conversation) {
  if (!conversation.isAsking) {
    asking.delete(conversation.id);
    return sidebar.refresh();
  }
  asking.set(conversation.id, conversation);
  history.replaceState(null, "", ($("to-chat").href = `#${conversation.id}`));
}

async function remove(id) {
  asking.get(id)?.stop();
  await api.forget(id);
  if (id === open.id) location.hash = "";
  await sidebar.refresh();
  $("new-chat").focus();
}

function askForKey() {
  $("wrong-key").hidden = !$("unlock").open;
  $("change-key").hidden = false;
  $("unlock").showModal();
  $("key").select();
}

// Another key has other conversations and other rights, so the page starts again.
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  api.useKey($("key").value.trim());
  forgetCatalog();
  [open, hasStarted] = [null, false];
  reporting(poll)();
};
$("unlock").onclose = () => ($("key").value = "");
$("change-key").onclick = askForKey;

// What the first click of two did may have put another button under the pointer.
const ignoreRepeat = (event) => {
  if (event.detail < 2 || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
};
addEventListener("click", ignoreRepeat, { capture: true });

composer.listen({ send: (question) => open.ask(question), stop: () => open.stop() });
$("skip").onclick = () => $("question").focus();
$("earlier").onclick = () => open.showEarlier();
$("older").onclick = reporting(() => sidebar.showOlder());
$("hand-back").onclick = reporting(() => open.handBack());
$("sidebar").onclick = ({ target }) => target.closest("a") && $("sidebar").hidePopover();
addEventListener(
  "hashchange",
  reporting(() => hasStarted && follow()),
);

reporting(poll)();
setInterval(
  reporting(() => document.hidden || $("unlock").open || poll()),
  POLL_MILLISECONDS,
);
