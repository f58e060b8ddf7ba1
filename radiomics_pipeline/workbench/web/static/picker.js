// The dialog in which a folder or a file is chosen by name.
const dialog = document.querySelector("#picker");
const part = (name) => dialog.querySelector(`[data-part=${name}]`);
let field, kind, shown, latest;

export async function browse(opener) {
  field = opener.previousElementSibling;
  kind = opener.dataset.browse;
  dialog.querySelector("h2").textContent = opener.dataset.label;
  part("choose").hidden = kind === "file";
  await enter(field.value || shown?.folder || "", () => dialog.showModal());
}

function button(text, action, className = "") {
  return Object.assign(document.createElement("button"), { type: "button", textContent: text, onclick: action, className });
}

async function enter(path, opening) {
  part("search").value = "";
  await show(path);
  opening?.();
  (part("entries").querySelector("button") ?? part("path")).focus();
}

async function show(path) {
  const body = new URLSearchParams({ path, kind, search: part("search").value });
  const asked = (latest = fetch("/browse", { method: "POST", body }).then((answer) => answer.json()));
  const listing = await asked.catch(() => ({ error: "The workbench does not answer. Start it again." }));
  if (asked !== latest) return;
  if (listing.error) {
    part("remark").textContent = listing.error;
    return;
  }
  shown = listing;
  part("path").value = shown.folder;
  part("places").replaceChildren(...shown.places.map(([name, place]) => button(name, () => enter(place), "quiet")));
  part("entries").replaceChildren(...shown.entries.map(({ name, path, file }) => {
    const item = document.createElement("li");
    item.append(button(name, () => (file ? choose(path) : enter(path)), file ? "file" : "folder"));
    return item;
  }));
  const files = `${shown.files.toLocaleString("en")} ${shown.files === 1 ? "file" : "files"} here.`;
  part("remark").textContent = shown.problem || (shown.more ? `${shown.more} more. Filter by name to find them.` : files);
}

function choose(path) {
  field.value = path;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
  dialog.close();
  field.focus();
}

part("up").onclick = () => enter(shown.parent);
part("close").onclick = () => dialog.close();
part("choose").onclick = () => choose(shown.folder);
part("search").oninput = () => show(shown.folder);
part("path").onchange = () => enter(part("path").value);
part("entries").onkeydown = (event) => {
  const item = event.target.closest("li");
  const next = { ArrowDown: item?.nextElementSibling, ArrowUp: item?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.firstChild.focus();
};
