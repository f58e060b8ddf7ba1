// The viewer's controls. Its element's `data-state` goes from "opening" by "open" to "complete", or to "failed".

import { OverlayBar } from "./overlay_bar.js";
import { Plane } from "./plane.js";
import { Scan } from "./scan.js";

const PAUSE = 300; // ms; a reader who moves straight on should not set the whole scan loading
const WHEEL_STEP = 40; // pixels of a touchpad's scrolling for one slice
const OPENING_FIELD = 200; // mm, or more for a large tumour
const SLICE_KEYS = { ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10 };

// Of several viewers on a page, the keys go to the one that was last pointed at or focused.
let keyed = document.querySelector("[data-viewer]");

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Whether a key press belongs to a field or to the browser, and so is no shortcut. */
export function isTyping(event) {
  const field = event.target.closest("textarea, select, dialog, input:not([type=checkbox])");
  // The focus stays in a dialog that was just closed until the browser next draws the page.
  return Boolean(field?.checkVisibility()) || event.ctrlKey || event.metaKey || event.altKey;
}

class Viewer {
  constructor(element, scan) {
    Object.assign(this, { element, scan, pointer: null, frame: 0, tool: "crosshair", wheel: 0 });
    this.view = { voxel: [], zoom: 1, level: 40, width: 400, readers: [true, true], crosshair: true };
    this.planes = this.all("[data-plane]").map((plane) => new Plane(plane, scan, this.view));
    this.active = this.planes[0];
    this.describe();
    this.recentre();
    this.setWindow(...(JSON.parse(sessionStorage.getItem("window")) ?? [40, 400]));
    new OverlayBar(element.querySelector(".viewer-overlay"), scan, this.view, () => this.redraw());
    for (const plane of this.planes) this.listenTo(plane);
    element.addEventListener("click", ({ target }) => target.matches("button") && this.press(target));
    document.addEventListener("keydown", (event) => keyed === element && !isTyping(event) && this.onKey(event));
    for (const name of ["pointerenter", "focusin"]) element.addEventListener(name, () => (keyed = element));
    new ResizeObserver(() => this.redraw()).observe(element);
  }

  all(selector) {
    return [...this.element.querySelectorAll(selector)];
  }

  say(name, text) {
    this.element.querySelector(`[data-says=${name}]`).textContent = text;
  }

  describe() {
    const { outlines, spacing, series, notes } = this.scan;
    const rounded = (value) => Number(value.toPrecision(3));
    this.all("[data-reader]").forEach((button, reader) => (button.hidden = reader >= outlines.length));
    const sizes = outlines.map(({ name, millilitres }, reader) => {
      return `Reader ${reader + 1}${name ? ` (${name})` : ""}: ${rounded(millilitres)} mL`;
    });
    const voxels = `Voxels ${spacing.toReversed().map(rounded).join(" × ")} mm`;
    this.say("facts", [...sizes, voxels, ...(series ? [`Series ${series}`] : [])].join(" · "));
    this.say("notes", notes.join(" "));
  }

  recentre() {
    const { outlines: [outline], shape, spacing } = this.scan;
    const field = Math.max(OPENING_FIELD, ...outline.shape.map((size, axis) => 2 * size * spacing[axis]));
    this.view.voxel = [...outline.centre];
    this.view.zoom = Math.max(1, (shape[2] * spacing[2]) / field);
    const whole = this.view.zoom === 1;
    for (const plane of this.planes) plane.centre = shape.map((size, axis) => (whole ? size / 2 : outline.centre[axis] + 0.5));
  }

  setWindow(level, width) {
    Object.assign(this.view, { level, width });
    sessionStorage.setItem("window", JSON.stringify([level, width]));
    for (const button of this.all("[data-window]")) button.ariaPressed = button.dataset.window === `${level} ${width}`;
    this.say("window", `Level ${Math.round(level)}, width ${Math.round(width)}`);
  }

  zoom(factor) {
    const zoom = clamp(this.view.zoom * factor, 0.5, 40);
    for (const plane of this.planes) plane.holdCrosshair(zoom / this.view.zoom);
    this.view.zoom = zoom;
  }

  step(axis, count) {
    this.view.voxel[axis] = clamp(this.view.voxel[axis] + count, 0, this.scan.shape[axis] - 1);
  }

  press(button) {
    const { window: preset, tool, reader, zoom, action } = button.dataset;
    if (preset) this.setWindow(...preset.split(" ").map(Number));
    if (zoom) this.zoom(Number(zoom));
    if (reader) button.ariaPressed = this.view.readers[reader] = !this.view.readers[reader];
    if (action === "crosshair") button.ariaPressed = this.view.crosshair = !this.view.crosshair;
    if (action === "tumour") this.recentre();
    if (tool) {
      this.tool = tool;
      for (const other of this.all("[data-tool]")) other.ariaPressed = other === button;
    }
    this.redraw();
  }

  onKey(event) {
    const key = event.key === "=" ? "+" : event.key.toLowerCase();
    const buttons = this.all("button[data-key]").filter((button) => button.dataset.key === key);
    if (event.key in SLICE_KEYS) this.step(this.active.through, SLICE_KEYS[event.key]);
    else if (!buttons.length) return;
    // One key serves both readers: it hides whichever are shown, or else shows both.
    const shown = buttons.filter((button) => !button.hidden && button.ariaPressed === "true");
    for (const button of shown.length ? shown : buttons) this.press(button);
    event.preventDefault();
    this.redraw();
  }

  listenTo(plane) {
    const on = (name, listener) => {
      const redrawing = (event) => {
        listener(event);
        this.redraw();
      };
      plane.canvas.addEventListener(name, redrawing, { passive: false });
    };
    on("focus", () => (this.active = plane));
    on("contextmenu", (event) => event.preventDefault());
    on("pointerleave", () => (this.pointer = null));
    on("wheel", (event) => this.onWheel(plane, event));
    on("pointermove", (event) => this.onPointer(plane, event));
    on("pointerdown", (event) => {
      plane.canvas.setPointerCapture(event.pointerId);
      this.pointer = null;
      this.onPointer(plane, event);
    });
  }

  onWheel(plane, event) {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) return this.zoom(Math.exp(-clamp(event.deltaY, -20, 20) / 100));
    this.wheel += event.deltaMode ? event.deltaY * WHEEL_STEP : event.deltaY;
    if (Math.abs(this.wheel) < WHEEL_STEP) return;
    this.step(plane.through, -Math.sign(this.wheel));
    this.wheel = 0;
  }

  onPointer(plane, event) {
    const { clientX, clientY, buttons } = event;
    const [right, down] = this.pointer ? [clientX - this.pointer.clientX, clientY - this.pointer.clientY] : [0, 0];
    Object.assign(this, { active: plane, pointer: { plane, clientX, clientY } });
    if (!buttons) return;
    const tool = buttons & 2 ? "window" : buttons & 4 || event.shiftKey ? "pan" : this.tool;
    const { level, width } = this.view;
    if (tool === "pan") plane.pan(right, down);
    if (tool === "window") this.setWindow(level + (down * width) / 400, Math.max(1, width * Math.exp(right / 300)));
    if (tool === "crosshair") this.view.voxel = plane.voxelAt(event) ?? this.view.voxel;
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      for (const plane of this.planes) plane.draw();
      const voxel = this.pointer ? this.pointer.plane.voxelAt(this.pointer) : this.view.voxel;
      const value = voxel ? this.scan.value(voxel) : NaN;
      const text = `${Number(value.toFixed(3))}${this.scan.hounsfield ? " HU" : ""}`;
      this.say("value", Number.isNaN(value) ? "" : `${text} at the ${this.pointer ? "pointer" : "crosshair"}`);
      this.say("overlay", (voxel && this.view.overlay?.reading(voxel)) ?? "");
    });
  }

  async load(range, state) {
    for await (const _ of this.scan.load(range, () => this.view.voxel[0])) {
      const share = this.scan.slices.filter(Boolean).length / this.scan.slices.length;
      this.say("loading", share < 1 ? `Loading the other slices: ${Math.floor(100 * share)}%` : "");
      if (this.element.dataset.state === "opening") {
        this.element.dataset.state = "open";
        this.element.dispatchEvent(new Event("outline-shown", { bubbles: true }));
      }
      this.redraw();
    }
    this.element.dataset.state = state;
  }
}

async function start(element) {
  const message = element.querySelector("[data-says=message]");
  try {
    const viewer = new Viewer(element, await Scan.open(element.dataset.viewer));
    await viewer.load(viewer.scan.near, "open");
    await new Promise((resume) => setTimeout(resume, PAUSE));
    // The server holds one whole scan at a time, so viewers and tabs take turns.
    await navigator.locks.request("whole scan", () => viewer.load([0, viewer.scan.shape[0]], "complete"));
    // The server keeps what it has read, so asking now makes the next case open at once.
    if (element.dataset.next) fetch(`${element.dataset.next}/about`).catch(() => {});
  } catch (error) {
    if (element.dataset.state === "opening") {
      message.textContent = `This case cannot be shown: ${error.message}`;
      element.dataset.state = "failed";
    } else {
      element.querySelector("[data-says=loading]").textContent = `The other slices cannot be shown: ${error.message}`;
    }
  }
}

document.querySelectorAll("[data-viewer]").forEach(start);
