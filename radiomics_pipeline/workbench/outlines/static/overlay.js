// Colours laid over the scan: a voxel map, or parts of the outline such as its rims or habitats.

// Viridis, whose lightness rises steadily, so that it reads the same to the colour-blind.
const VIRIDIS = [
  [68, 1, 84], [71, 45, 123], [59, 82, 139], [44, 114, 142], [33, 145, 140],
  [40, 174, 128], [94, 201, 98], [173, 220, 48], [253, 231, 37],
];
const TAIL = 0.02; // the share of voxels beyond each end of the colour bar; a few extremes would leave the rest one colour

const figure = (value) => {
  const unwieldy = value !== 0 && (Math.abs(value) >= 1e6 || Math.abs(value) < 1e-3);
  return unwieldy ? value.toExponential(3) : String(Number(value.toPrecision(4)));
};

function viridis(share) {
  const at = Math.min(Math.max(share, 0), 1) * (VIRIDIS.length - 1);
  const below = Math.min(Math.floor(at), VIRIDIS.length - 2);
  return VIRIDIS[below].map((level, band) => level + (at - below) * (VIRIDIS[below + 1][band] - level));
}

function swatch(width, colourAt) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height: 1 });
  const pixels = new ImageData(width, 1);
  for (let at = 0; at < width; at++) pixels.data.set([...colourAt(at / width), 255], 4 * at);
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

/** A feature's value at each voxel of the outline. */
export class VoxelMap {
  constructor({ start, shape }, values) {
    Object.assign(this, { start, shape, values });
    const sorted = values.filter(Number.isFinite).sort();
    const tail = Math.floor(TAIL * sorted.length);
    [this.lowest, this.low, this.high, this.highest] = [0, tail, -1 - tail, -1].map((place) => sorted.at(place));
  }

  value(voxel) {
    const [z, y, x] = voxel.map((index, axis) => index - this.start[axis]);
    const within = [z, y, x].every((index, axis) => index >= 0 && index < this.shape[axis]);
    return within ? this.values[(z * this.shape[1] + y) * this.shape[2] + x] : NaN;
  }

  colour(voxel) {
    const value = this.value(voxel);
    if (!Number.isFinite(value)) return null;
    return viridis(this.high > this.low ? (value - this.low) / (this.high - this.low) : 0.5);
  }

  reading(voxel) {
    return Number.isFinite(this.value(voxel)) ? `Map value ${figure(this.value(voxel))}` : "";
  }

  legend() {
    if (this.low === undefined) return ["This map has no value within the outline."];
    const low = `${this.lowest < this.low ? "≤ " : ""}${figure(this.low)}`;
    const high = `${this.highest > this.high ? "≥ " : ""}${figure(this.high)}`;
    return [low, swatch(160, this.high > this.low ? viridis : () => viridis(0.5)), high];
  }
}

/** Outlines, each with a `name` and a `colour`. Where they overlap, the smallest lies on top. */
export class Parts {
  constructor(parts) {
    const axes = [0, 1, 2];
    this.parts = parts;
    this.bySize = parts.toSorted((one, other) => one.millilitres - other.millilitres);
    this.start = axes.map((axis) => Math.min(...parts.map(({ start }) => start[axis])));
    this.shape = axes.map((axis) => Math.max(...parts.map(({ start, shape }) => start[axis] + shape[axis])) - this.start[axis]);
  }

  colour(voxel) {
    return this.bySize.find((part) => part.holds(voxel))?.colour;
  }

  reading(voxel) {
    return this.parts.filter((part) => part.holds(voxel)).map(({ name }) => name).join(", ");
  }

  legend() {
    return this.parts.flatMap(({ name, colour }) => [swatch(12, () => colour), name]);
  }
}
