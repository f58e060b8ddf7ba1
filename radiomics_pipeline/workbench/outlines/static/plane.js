// One plane of the viewer, in true proportions. The patient's right and front are on the left, and the head is up.

// The scan's axis that runs through each plane, across it and down it.
const AXES = { axial: [0, 2, 1], coronal: [1, 2, 0], sagittal: [2, 1, 0] };
const READERS = ["#ffd23f", "#3fd8ff"];
const CROSSHAIR = "rgb(130 230 160 / 60%)";
const CROSSHAIR_GAP = 14; // pixels left clear around the point

export class Plane {
  /** `view` is shared by all planes: the crosshair's `voxel`, the `centre` in voxels, `zoom`, the window and more. */
  constructor(element, scan, view) {
    Object.assign(this, { element, scan, view, canvas: element.querySelector("canvas") });
    [this.through, this.across, this.down] = AXES[element.dataset.plane];
    this.picture = new OffscreenCanvas(scan.shape[this.across], scan.shape[this.down]);
    this.pixels = new ImageData(this.picture.width, this.picture.height);
    this.centre = scan.shape.map((size) => size / 2);
  }

  /** From the scan's indices across and down to the canvas, in CSS pixels. Voxel i spans i to i + 1. */
  get placement() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const { spacing, shape } = this.scan;
    const [wide, high] = [this.across, this.down].map((axis) => shape[axis] * spacing[axis]);
    const perMillimetre = this.view.zoom * Math.min(width / wide, height / high);
    const x = perMillimetre * spacing[this.across];
    const y = perMillimetre * spacing[this.down] * (this.down === 0 ? -1 : 1);
    return new DOMMatrix([x, 0, 0, y, width / 2 - x * this.centre[this.across], height / 2 - y * this.centre[this.down]]);
  }

  /** The voxel under a pointer, or null beside the scan. */
  voxelAt({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    const point = this.placement.inverse().transformPoint({ x: clientX - box.left, y: clientY - box.top });
    const voxel = [...this.view.voxel];
    voxel[this.across] = Math.floor(point.x);
    voxel[this.down] = Math.floor(point.y);
    return voxel.every((index, axis) => index >= 0 && index < this.scan.shape[axis]) ? voxel : null;
  }

  pan(right, down) {
    const { a, d } = this.placement;
    this.centre[this.across] -= right / a;
    this.centre[this.down] -= down / d;
  }

  /** Keep the crosshair where it is on the screen while the zoom is multiplied by `factor`. */
  holdCrosshair(factor) {
    this.centre = this.centre.map((at, axis) => at + (this.view.voxel[axis] + 0.5 - at) * (1 - 1 / factor));
  }

  draw() {
    const { canvas, view } = this;
    if (!canvas.clientWidth) return;
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const context = canvas.getContext("2d");
    const placement = this.placement;
    context.scale(canvas.width / canvas.clientWidth, canvas.height / canvas.clientHeight);
    context.save();
    context.transform(placement.a, 0, 0, placement.d, placement.e, placement.f);
    context.drawImage(this.#windowed(), 0, 0);
    if (view.overlay) this.#drawOverlay(context, view.overlay);
    context.restore();
    if (view.crosshair) this.#drawCrosshair(context, placement);
    context.lineWidth = 1.5;
    context.lineCap = "square";
    for (const [reader, outline] of [...this.scan.outlines.entries()].reverse()) {
      if (!view.readers[reader]) continue;
      const path = new Path2D();
      path.addPath(this.#border(outline), placement);
      context.strokeStyle = READERS[reader];
      context.stroke(path);
    }
    const [level, count] = [view.voxel[this.through], this.scan.shape[this.through]];
    const waiting = this.through === 0 && !this.scan.slices[level];
    this.element.querySelector("[data-slice]").textContent = `${level + 1} / ${count}${waiting ? ", not loaded" : ""}`;
  }

  #windowed() {
    const { width, height, data } = this.pixels;
    const { slices, shape } = this.scan;
    const [z, y, x] = this.view.voxel;
    const [low, gain] = [this.view.level - this.view.width / 2, 255 / this.view.width];
    const step = this.across === 2 ? 1 : shape[2];
    data.fill(0);
    for (let row = 0; row < height; row++) {
      const slice = slices[this.through === 0 ? z : row];
      if (!slice) continue;
      let from = [row * shape[2], y * shape[2], x][this.through];
      for (let to = 4 * row * width, end = to + 4 * width; to < end; to += 4, from += step) {
        data[to] = data[to + 1] = data[to + 2] = (slice[from] - low) * gain;
        data[to + 3] = 255;
      }
    }
    this.picture.getContext("2d").putImageData(this.pixels, 0, 0);
    return this.picture;
  }

  /** Each voxel is a square of one colour, as smoothing would show values that were never measured. */
  #drawOverlay(context, overlay) {
    const [left, top] = [overlay.start[this.across], overlay.start[this.down]];
    const pixels = new ImageData(overlay.shape[this.across], overlay.shape[this.down]);
    const voxel = [...this.view.voxel];
    for (let row = 0; row < pixels.height; row++) {
      for (let column = 0; column < pixels.width; column++) {
        voxel[this.across] = left + column;
        voxel[this.down] = top + row;
        const colour = overlay.colour(voxel);
        if (colour) pixels.data.set([...colour, 255], 4 * (row * pixels.width + column));
      }
    }
    const picture = new OffscreenCanvas(pixels.width, pixels.height);
    picture.getContext("2d").putImageData(pixels, 0, 0);
    context.imageSmoothingEnabled = false;
    context.globalAlpha = this.view.opacity;
    context.drawImage(picture, left, top);
  }

  /** The edges of the very voxels that are measured, with no smoothing. */
  #border(outline) {
    const path = new Path2D();
    const voxel = [...this.view.voxel];
    const holds = (column, row) => {
      voxel[this.across] = column;
      voxel[this.down] = row;
      return outline.holds(voxel);
    };
    const [left, top] = [outline.start[this.across], outline.start[this.down]];
    for (let row = top; row <= top + outline.shape[this.down]; row++) {
      for (let column = left; column <= left + outline.shape[this.across]; column++) {
        const inside = holds(column, row);
        if (inside !== holds(column - 1, row)) line(path, column, row, column, row + 1);
        if (inside !== holds(column, row - 1)) line(path, column, row, column + 1, row);
      }
    }
    return path;
  }

  #drawCrosshair(context, placement) {
    const { voxel } = this.view;
    const { x, y } = placement.transformPoint({ x: voxel[this.across] + 0.5, y: voxel[this.down] + 0.5 });
    const path = new Path2D();
    line(path, 0, y, x - CROSSHAIR_GAP, y);
    line(path, x + CROSSHAIR_GAP, y, this.canvas.clientWidth, y);
    line(path, x, 0, x, y - CROSSHAIR_GAP);
    line(path, x, y + CROSSHAIR_GAP, x, this.canvas.clientHeight);
    context.strokeStyle = CROSSHAIR;
    context.stroke(path);
  }
}

function line(path, fromX, fromY, toX, toY) {
  path.moveTo(fromX, fromY);
  path.lineTo(toX, toY);
}
