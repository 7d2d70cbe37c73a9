// The blinded review. Progress is kept under each reader's name, and `version` counts its changes.
const part = (id) => document.getElementById(id);
const { sheet, seed, records } = JSON.parse(part("sheet").textContent);
const prefix = `${sheet} `;
let progress = null; // { reader, answers, version }
let place = 0;

// A locked-down browser may refuse storage. The review still works, in one sitting.
function withStorage(act) {
  try {
    return act(localStorage);
  } catch {
    part("no-storage").hidden = false;
  }
}
const stored = (reader) => withStorage((storage) => JSON.parse(storage.getItem(prefix + reader)));

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function welcome() {
  progress = null;
  history.replaceState(null, "");
  part("review").hidden = true;
  part("welcome").hidden = false;
  part("reader").value = "";
  part("unfinished").replaceChildren();
  const keys = withStorage((storage) => Object.keys(storage).filter((key) => key.startsWith(prefix))) ?? [];
  for (const { reader, answers } of keys.map((key) => stored(key.slice(prefix.length)))) {
    if (!answers.length || answers.length === records.length) continue;
    const words = `I am ${reader}: carry on from record ${answers.length + 1}`;
    add(part("unfinished"), "button", words).onclick = () => begin(reader);
  }
}

function begin(reader, kept = { reader, answers: [], version: 0 }) {
  progress = kept;
  if (!catchUp("")) go(progress.answers.length);
  history.replaceState({ sheet, progress }, "");
  part("place").focus({ preventScroll: true });
}

// Whether another tab or an earlier sitting got further, in which case its answers stand.
function catchUp(message = "You have answered in another tab since, so this one has caught up.") {
  const latest = stored(progress.reader);
  if (!(latest?.version > progress.version)) return false;
  progress = latest;
  go(progress.answers.length, message);
  return true;
}

function keep(answers) {
  progress = { ...progress, answers, version: progress.version + 1 };
  withStorage((storage) => storage.setItem(prefix + progress.reader, JSON.stringify(progress)));
  // Chromium at times gives a reloaded local file empty storage, so the tab keeps a copy too.
  history.replaceState({ sheet, progress }, "");
}

function go(to, message = "") {
  place = to;
  const { reader, answers } = progress, done = place === records.length;
  part("welcome").hidden = true;
  part("review").hidden = false;
  part("who").textContent = reader;
  part("place").textContent = done ? "All answered" : `Record ${place + 1} of ${records.length}`;
  part("status").textContent = message || (done ? "Save your answers to finish. The file holds no record." : "");
  part("progress").value = answers.length / records.length;
  part("question").hidden = part("real").hidden = part("synthetic").hidden = done;
  part("save").hidden = !done;
  part("back").disabled = place === 0;
  part("forward").disabled = place === answers.length;
  part("real").ariaPressed = answers[place] === true;
  part("synthetic").ariaPressed = answers[place] === false;
  draw(records[place] ?? []);
  scrollTo(0, 0);
  part("record").scrollLeft = 0;
}

function draw(cards) {
  part("record").replaceChildren();
  for (const card of cards) {
    if (cards.length > 1) add(part("record"), "h2", card.table);
    const table = add(part("record"), "table");
    for (const [name, ...cells] of card.columns) {
      const row = add(table, "tr");
      add(row, "th", name);
      for (const cell of cells) add(row, "td", cell || "–");
    }
  }
}

let lastTap = -Infinity;

// The second half of a double click or tap would fall on a record that no one has seen.
function isRepeat(event) {
  if (event.pointerType !== "touch") return event.detail > 1;
  const gap = event.timeStamp - lastTap;
  lastTap = event.timeStamp;
  return gap < 400;
}

function answer(event, calledReal) {
  if (isRepeat(event) || place === records.length || catchUp()) return;
  keep(Object.assign([...progress.answers], { [place]: calledReal }));
  go(place + 1);
}

part("real").onclick = (event) => answer(event, true);
part("synthetic").onclick = (event) => answer(event, false);
part("back").onclick = () => go(place - 1);
part("forward").onclick = () => go(place + 1);
part("leave").onclick = welcome;
part("restart").onclick = () => {
  if (catchUp() || !confirm(`Forget the answers of ${progress.reader}, and start again?`)) return;
  keep([]);
  go(0);
};
part("begin").onsubmit = (event) => {
  event.preventDefault();
  begin(part("reader").value.trim());
};
part("save").onclick = (event) => {
  if (isRepeat(event) || catchUp()) return;
  const saved = { format: 1, sheet, seed, reader: progress.reader, called_real: progress.answers };
  const href = URL.createObjectURL(new Blob([JSON.stringify(saved)], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: "review-answers.json" }).click();
  part("status").textContent = "Saved as review-answers.json, with your downloads. Send it to whoever gave you this page. Thank you.";
  history.replaceState(null, ""); // whoever reloads the page now may be the next reader
};
document.onkeydown = (event) => {
  if (!progress || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = part({ r: "real", s: "synthetic", arrowleft: "back", arrowright: "forward" }[event.key.toLowerCase()]);
  if (button || (event.repeat && event.key === "Enter")) event.preventDefault();
  if (!event.repeat) button?.click();
};

withStorage((storage) => { storage.setItem(sheet, ""); storage.removeItem(sheet); });
if (history.state?.sheet === sheet) begin(history.state.progress.reader, history.state.progress);
else welcome();
