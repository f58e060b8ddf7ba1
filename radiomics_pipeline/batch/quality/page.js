"use strict";
// The page is complete without this script, which adds the enlarged view and the search.
const byId = (id) => document.getElementById(id);
const dialog = document.querySelector("dialog");
const cards = [...document.querySelectorAll("figure")];
const listed = () => cards.filter((card) => !card.hidden);
// Each plane's name, and the patient's directions at its top and on its left.
const PLANES = [["Axial", "A", "R"], ["Coronal", "S", "R"], ["Sagittal", "S", "A"]];
const STORED_PLANES = [["Slice"], ["Across the rows"], ["Across the columns"]];
let current;

function tile(sheet, index, [name, top, left]) {
  const picture = sheet.querySelector("img");
  const svg = sheet.querySelector("svg").cloneNode(true);
  const image = document.createElementNS(svg.namespaceURI, "image");
  image.setAttribute("href", picture.src);
  for (const key of ["width", "height"]) image.setAttribute(key, picture.getAttribute(key));
  svg.prepend(image);
  const side = Number(sheet.dataset.side);
  const columns = picture.getAttribute("width") / side;
  svg.setAttribute("viewBox", [(index % columns) * side, Math.floor(index / columns) * side, side, side].join(" "));
  const frame = document.createElement("div");
  frame.append(svg);
  for (const [className, textContent] of Object.entries({ name, top, left })) {
    if (textContent) frame.append(Object.assign(document.createElement("span"), { className, textContent }));
  }
  return frame;
}

function enlarge(card) {
  if (!card) return;
  current = card;
  const anatomical = "anatomical" in card.dataset;
  const count = Number(card.dataset.count);
  const planes = anatomical ? PLANES : STORED_PLANES;
  const slices = card.dataset.slices.split(" ").map(Number).map((number) => {
    const beyond = anatomical ? `Next slice ${number > count ? "above" : "below"}` : "Next slice beyond";
    const name = number < 1 || number > count ? beyond : `Slice ${count + 1 - number} of ${count}`;
    return [name, ...planes[0].slice(1)];
  });
  for (const [kind, labels] of Object.entries({ planes, slices })) {
    const sheet = card.querySelector(`.${kind}`);
    byId(kind).replaceChildren(...labels.map((label, index) => tile(sheet, index, label)));
  }
  byId("layers").replaceChildren(...[...card.querySelectorAll(".layer")].map((layer) => {
    const row = Object.assign(document.createElement("div"), { className: "tiles" });
    row.append(...planes.map(([name, ...sides], index) => tile(layer, index, [`${layer.dataset.title} · ${name}`, ...sides])));
    return row;
  }));
  byId("caption").replaceChildren(card.querySelector("figcaption").cloneNode(true));
  byId("place").textContent = `${listed().indexOf(card) + 1} of ${listed().length}`;
  if (!dialog.open) dialog.showModal();
}

const step = (by) => enlarge(listed()[listed().indexOf(current) + by]);

for (const card of cards) card.querySelector("button").addEventListener("click", () => enlarge(card));
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
byId("close").addEventListener("click", () => dialog.close());
byId("size").addEventListener("input", ({ target }) => dialog.style.setProperty("--size", `${target.value}px`));
dialog.addEventListener("close", () => current.querySelector("button").focus());
dialog.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  if (event.key.toLowerCase() === "o") byId("outlines").click();
  if (event.target === byId("size")) return;
  if (event.key === "ArrowLeft") step(-1);
  if (event.key === "ArrowRight") step(1);
});
byId("find").addEventListener("input", ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  for (const card of cards) card.hidden = !card.querySelector("b").textContent.toLowerCase().includes(wanted);
  for (const section of document.querySelectorAll("section")) section.hidden = !section.querySelector("figure:not([hidden])");
  byId("found").textContent = listed().length ? "" : "No measured patient has this ID.";
});
