"use strict";
const svg = document.querySelector("figure svg");
const hint = document.getElementById("hint");
const { hints, grids } = JSON.parse(document.getElementById("data").textContent);
const view = svg.viewBox.baseVal;
const whole = { width: view.width, height: view.height };
const MOST_ZOOM = 100;
const MOST_LINES = 12;
let grabbed = null;

function position(event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
}

function show(x, y, zoom) {
  view.width = whole.width / zoom;
  view.height = whole.height / zoom;
  view.x = Math.min(Math.max(x, 0), whole.width - view.width);
  view.y = Math.min(Math.max(y, 0), whole.height - view.height);
  svg.classList.toggle("zoomed", zoom > 1);
}

function cellAt({ x, y }) {
  for (const { area, names, values } of grids) {
    const column = Math.floor(((x - area.x) / area.width) * names.length);
    const row = Math.floor(((y - area.y) / area.height) * names.length);
    if (row in names && column in names) {
      return `${names[row]}\n${names[column]}\n${Number(values[row * names.length + column].toPrecision(4))}`;
    }
  }
  return "";
}

// Everything at the nearest position, since points may coincide.
function hintsNear({ x, y }) {
  let least = (14 / svg.getScreenCTM().a) ** 2;
  let texts = [];
  for (const [hx, hy, text] of hints) {
    const square = (hx - x) ** 2 + (hy - y) ** 2;
    if (square < least) [least, texts] = [square, []];
    if (square === least) texts.push(text);
  }
  const more = texts.length - MOST_LINES;
  return texts.slice(0, MOST_LINES).join("\n") + (more > 0 ? `\nand ${more} more` : "");
}

svg.addEventListener("wheel", (event) => {
  const before = whole.width / view.width;
  const zoom = Math.min(Math.max(before * (event.deltaY < 0 ? 1.25 : 0.8), 1), MOST_ZOOM);
  // At full size, scrolling down moves the page as usual.
  if (zoom === 1 && !svg.classList.contains("zoomed")) return;
  event.preventDefault();
  const { x, y } = position(event);
  show(x - ((x - view.x) * before) / zoom, y - ((y - view.y) * before) / zoom, zoom < 1.01 ? 1 : zoom);
}, { passive: false });

svg.addEventListener("pointermove", (event) => {
  const at = position(event);
  if (grabbed && event.buttons && svg.classList.contains("zoomed")) {
    show(view.x + grabbed.x - at.x, view.y + grabbed.y - at.y, whole.width / view.width);
  }
  hint.textContent = cellAt(at) || hintsNear(at);
  hint.hidden = !hint.textContent;
  hint.style.left = `${Math.min(event.clientX + 14, innerWidth - hint.offsetWidth - 20)}px`;
  hint.style.top = `${Math.min(event.clientY + 14, innerHeight - hint.offsetHeight - 4)}px`;
});
svg.addEventListener("pointerdown", (event) => { grabbed = position(event); });
svg.addEventListener("pointerleave", () => { [grabbed, hint.hidden] = [null, true]; });
svg.addEventListener("dblclick", () => show(0, 0, 1));
