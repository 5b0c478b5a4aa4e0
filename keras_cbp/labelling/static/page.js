// The server holds the state; a tab has only its mode. Names reach the page as text alone.

const MOST_SHOWN = 40;
const DIGITS = [..."1234567890"];
const GONE = "The command has stopped, or the connection to it has. All earlier answers are saved.";

const $ = (id) => document.getElementById(id);
let state;
let mode = location.hash === "#audit" ? "audit" : "teach";
// What is on the screen, which after a failed request may be behind the mode.
let question;
let isBusy = false;
let keyOfClass = new Map();
let listed = "";
let loaded = new Map();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const count = (number) => number.toLocaleString("en");
const folded = (name) => name.normalize("NFKC").toLowerCase().replace(/[\s_]+/g, " ").trim();

async function request(path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, body && { method: "POST", headers, body: JSON.stringify(body) });
  return response.json();
}

// Input is ignored until the next image is on the screen, so that none is answered unseen.
async function send(path, body) {
  if (isBusy) return;
  isBusy = true;
  $("work").ariaBusy = "true";
  try {
    state = await request(path, body);
    if (body || state.error || $("error").textContent === GONE) {
      $("error").textContent = state.closed ? "" : (state.error ?? "");
    }
    if (state.closed) return await showEnding();
    if (body && !state.error) $("search").value = "";
    await show();
  } catch {
    $("error").textContent = GONE;
  }
  isBusy = false;
  $("work").ariaBusy = "false";
}

function answer(label) {
  if (question.image !== undefined) return send("answer", { ...question, label });
}

// After a search, the keys work again at once. With many classes, the next search does.
async function answerWithClass(name) {
  const hasSearched = $("search").value !== "";
  await answer(name);
  if (!hasSearched || $("search").value) return;
  if (state.classes.length > DIGITS.length) $("search").focus();
  else document.activeElement.blur();
}

function switchTo(chosen) {
  if (isBusy) return;
  mode = chosen;
  history.replaceState(null, "", `#${mode}`);
  send("state");
}

async function show() {
  const { waiting, last } = state[mode];
  const content = await picture(waiting);
  if ($("stage").firstChild !== content) $("stage").replaceChildren(content);
  question = { mode, image: waiting[0] };
  document.title = `${state.run} · keras-cbp label`;
  $("run").textContent = state.run;
  $("teach-count").textContent = count(state.teach.labels);
  $("audit-count").textContent = `${state.audit.labels}/${state.audit.of}`;
  for (const each of ["teach", "audit"]) $(each).ariaPressed = String(each === mode);
  $("none").disabled = $("skip").disabled = !waiting.length;
  $("undo").disabled = !last;
  $("last").textContent = !last ? "" : last.label === null ? "Skipped" : `Saved: ${last.label}`;
  showClasses();
  showStanding();
  $("work").hidden = $("controls").hidden = false;
}

// The first image that waits, ready to paint. Those after it load meanwhile.
async function picture(waiting) {
  const load = (number) => element("img", { src: `large/${number}`, alt: "The image to label" });
  loaded = new Map(waiting.map((number) => [number, loaded.get(number) ?? load(number)]));
  if (!waiting.length) {
    const text = mode === "audit"
      ? "That is the whole audit. Press Finish for its verdict."
      : "No image is left to ask about. Answer the audit, or press Finish.";
    return element("p", {}, text);
  }
  const image = loaded.get(waiting[0]);
  try {
    await image.decode();
    return image;
  } catch {
    loaded.delete(waiting[0]);
    return element("p", {}, "This image cannot be shown. Reload the page, or skip it.");
  }
}

// A class that is called by a digit gets that key, and the first of the others get the rest.
function assignKeys(names) {
  const free = DIGITS.filter((digit) => !names.includes(digit));
  return new Map(names.map((name) => [name, DIGITS.includes(name) ? name : free.shift()]));
}

function matching(query) {
  const words = query.split(" ");
  const rank = (name) => (name === query ? 0 : name.startsWith(query) ? 1 : 2);
  return state.classes
    .filter(({ name }) => words.every((word) => folded(name).includes(word)))
    .sort((a, b) => rank(folded(a.name)) - rank(folded(b.name)));
}

function showClasses() {
  const typed = $("search").value.trim();
  const found = matching(folded(typed));
  const shown = found.slice(0, MOST_SHOWN);
  const others = found.length - shown.length;
  $("more").textContent = others ? `Type to search ${count(others)} more.` : "";
  $("add").hidden = !typed || found.some(({ name }) => folded(name) === folded(typed));
  $("add").textContent = `Add “${typed}” as a new class`;
  // Buttons are kept for as long as they can be, and with them the focus.
  const content = JSON.stringify([shown, state.classes.length]);
  if (content === listed) return;
  listed = content;
  keyOfClass = assignKeys(state.classes.map(({ name }) => name));
  const focused = document.activeElement.closest(".class")?.value;
  $("classes").classList.toggle("crowded", state.classes.length > 4);
  $("classes").replaceChildren(...shown.map(classButton));
  [...$("classes").children].find((button) => button.value === focused)?.focus();
}

function classButton({ name, examples }) {
  const key = keyOfClass.get(name);
  const images = examples.map((n) => element("img", { loading: "lazy", alt: "", src: `small/${n}` }));
  return element(
    "button",
    { className: "class", value: name, ariaLabel: name, ariaKeyShortcuts: key ?? null,
      onclick: () => answerWithClass(name) },
    element("span", {}, key ? element("kbd", {}, key) : "", element("b", {}, name)),
    element("span", { className: "examples" }, ...images),
  );
}

function showStanding() {
  const { done, of } = state[mode];
  const [headline, advice] = mode === "teach" ? teachingNews() : auditNews();
  const part = mode === "teach" ? "in this round" : "in the audit";
  $("position").textContent = `${done} of ${of} ${part}`;
  Object.assign($("bar"), { max: of || 1, value: done });
  $("headline").textContent = headline;
  $("advice").textContent = advice;
}

function teachingNews() {
  const { changes } = state.teach;
  if (!changes.length) {
    return ["Which class is this?", "After every ten, the model learns and chooses more."];
  }
  const before = changes.slice(-5, -1).reverse().map(count).join(", ");
  return [
    `The last round changed ${state.trains ? "about " : ""}${count(changes.at(-1))} of ` +
      `${count(state.images)} predictions.`,
    `${before && `Before that: ${before}. `}When rounds change few, go on to the audit.`,
  ];
}

function auditNews() {
  const { skipped } = state.audit;
  return [
    "A random sample, to measure the model.",
    skipped
      ? `It leaves out the ${skipped} that you skipped. Skipping hard images flatters the model.`
      : "The model never learns from these. Answer each, the hard ones too.",
  ];
}

async function showEnding() {
  const paragraphs = (lines) => lines.map((line) => element("p", {}, line));
  const heading = (text) => element("h2", {}, text);
  const write = (...parts) => $("ending").replaceChildren(...parts);
  $("work").hidden = $("controls").hidden = true;
  $("ending").hidden = false;
  $("ending").focus();
  const wait = state.trains ? "With new labels the network is trained again, as long as at first. " : "";
  write(
    heading("Updating the run…"),
    ...paragraphs([`Your answers are saved. ${wait}The terminal shows the progress.`]),
    element("progress", { ariaLabel: "Updating" }),
  );
  let outcome = {};
  while (!outcome.model && !outcome.error) {
    outcome = await request("outcome").catch(() => ({ error: "The command no longer answers." }));
  }
  if (outcome.error) {
    const again = "Your answers are saved. If the run was not updated, keras-cbp label picks them up.";
    return write(heading("See the terminal"), ...paragraphs([outcome.error, again]));
  }
  const steps = outcome.next_steps.flatMap(([purpose, command]) => [
    element("p", {}, `${purpose}:`),
    element("pre", {}, command),
  ]);
  write(
    heading("Done"), ...paragraphs(outcome.model),
    heading("The audit"), ...paragraphs(outcome.audit),
    heading("Next"), ...steps,
  );
}

function moveFocus(step) {
  const stops = [$("search"), ...$("list").querySelectorAll("button:not([hidden])")];
  stops[Math.max(stops.indexOf(document.activeElement), 0) + step]?.focus();
}

// Enter takes the best match. A new class takes a second Enter, so that a slip makes none.
function acceptSearch() {
  if (!$("search").value.trim()) return;
  if ($("classes").firstChild) $("classes").firstChild.click();
  else $("add").focus();
}

function leaveSearch() {
  $("search").value = "";
  showClasses();
  document.activeElement.blur();
}

function actionFor(key, isTyping) {
  const anywhere = { ArrowDown: () => moveFocus(1), ArrowUp: () => moveFocus(-1), Escape: leaveSearch };
  if (anywhere[key] || isTyping) return key === "Enter" ? acceptSearch : anywhere[key];
  if (key === "/") return () => $("search").focus();
  const button = { n: "none", s: "skip", u: "undo", t: "teach", a: "audit" }[key.toLowerCase()];
  if (button) return () => $(button).click();
  const [name] = [...keyOfClass].find(([, each]) => each === key) ?? [];
  return name === undefined ? undefined : () => answerWithClass(name);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("work").hidden) return;
  const action = actionFor(event.key, event.target === $("search"));
  // A key that is held down answers once.
  const isHeld = event.repeat && !event.key.startsWith("Arrow");
  if (action || (isHeld && event.key === "Enter")) event.preventDefault();
  if (action && !isHeld) action();
});
// The second click of a double click would answer for the next image.
for (const id of ["list", "none", "skip"]) {
  $(id).addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), true);
}

$("none").onclick = () => answer(state.none);
$("skip").onclick = () => answer(null);
$("undo").onclick = () => send("undo", { mode: question.mode, image: state[question.mode].last.image });
$("add").onclick = () => answerWithClass($("search").value);
$("teach").onclick = () => switchTo("teach");
$("audit").onclick = () => switchTo("audit");
$("finish").onclick = () => send("finish", {});
$("search").oninput = showClasses;
document.addEventListener("visibilitychange", () => document.hidden || send("state"));
send("state");
