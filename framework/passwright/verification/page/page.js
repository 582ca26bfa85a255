// The results, and a section for each failure.

const OPEN_AT_FIRST = 5; // failures; each of the others is unpacked when it is opened
const report = JSON.parse(document.getElementById("data").textContent);

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function stamp(parent, template) {
  return parent.appendChild(document.getElementById(template).content.firstElementChild.cloneNode(true));
}

// The command, for wherever this page now lies. Its words in brackets are files in the page's folder.
function replayCommand(failure) {
  if (report.in_notebook || !failure.command) return [failure.replay, ""];
  const isLocal = location.protocol === "file:" && !location.host && !/%[89a-f]/i.test(location.pathname.replace(/(%[c-f].)(%[89ab].)+/gi, ""));
  const folder = isLocal ? decodeURIComponent(location.pathname.replace(/[^/]*$/, "")) : "";
  const isWindows = /^\/[a-z]:\//i.test(folder);
  const quote = (word) => {
    if (/^[\w@+=:,./-]+$/.test(word)) return word;
    return `'${word.replaceAll("'", isWindows ? "''" : `'"'"'`)}'`; // for PowerShell, or a POSIX shell
  };
  const words = failure.command.map((word) => (Array.isArray(word) ? folder.slice(Number(isWindows)) + word[0] : word));
  return [words.map(quote).join(" "), isLocal ? "" : "Download this report's folder, and run it there."];
}

function fillFailure(section, result, failure) {
  const part = (selector) => section.querySelector(selector);
  const [command, where] = replayCommand(failure);
  const found = failure.origin ? `Found ${failure.origin}.` : "";
  part(".problem").textContent = failure.problem;
  part(".found").textContent = failure.fix ? `Fix: ${failure.fix}. ${found}` : found && `On ${failure.route}. ${found}`;
  part(".where").textContent = where;
  part(".replay").hidden = !command;
  part(".replay pre").textContent = command;
  part(".replay button").onclick = () => {
    getSelection().selectAllChildren(part(".replay pre"));
    document.execCommand("copy"); // unlike the clipboard's own API, this also works in a notebook's sandbox
  };
  part(".pipeline").hidden = !failure.source;
  part(".pipeline pre").textContent = failure.source ?? "";
  addGlsl(part(".glsl"), failure, { findings: failure.marks, unreached: result.unreached });
  if (failure.kind === "finding") part(".views").before(part(".glsl"));
  add(part(".views"), "p", failure.no_views ?? "", "hint");
  for (const view of failure.views) addView(part(".views"), view);
}

function addFailure(result, failure) {
  const main = document.querySelector("main");
  const section = stamp(main, "failure");
  section.querySelector("h2").textContent = `${result.name}: ${failure.title}`;
  section.addEventListener("toggle", () => fillFailure(section, result, failure), { once: true });
  section.open = main.querySelectorAll(".failure").length <= OPEN_AT_FIRST;
  return section;
}

function addUnreached(result) {
  const section = add(document.querySelector("main"), "details");
  add(add(section, "summary"), "h2", `${result.name}: lines that no example reached`);
  for (const listing of result.listings) addListing(section, listing, result);
  return Object.assign(section, { open: true });
}

function addResult(result) {
  const sections = result.failures.map((failure) => addFailure(result, failure));
  if (result.listings?.length) sections.push(addUnreached(result));
  const line = add(document.getElementById("results"), "li");
  add(line, "span", result.status, result.status);
  const name = add(add(line, "span"), sections.length ? "a" : "span", result.name);
  const summary = result.failures.length ? result.failures.map((failure) => failure.title).join("\n") : result.reason;
  add(line, "span", summary, "reason");
  if (!sections.length) return;
  name.href = "#";
  name.onclick = (event) => {
    event.preventDefault();
    Object.assign(sections[0], { open: true }).firstElementChild.focus();
    sections[0].scrollIntoView();
  };
}

Object.assign(document.getElementById("status"), { textContent: report.status, className: report.status });
const drivers = (report.drivers ?? []).map(({ worker, driver }) => (worker ? `${worker}: ${driver}` : driver));
for (const fact of [report.totals ?? [], drivers, report.notes ?? []].flat()) add(document.getElementById("facts"), "li", fact);
// What needs attention comes first.
for (const result of [...report.results].sort((one, other) => one.ok - other.ok)) addResult(result);
