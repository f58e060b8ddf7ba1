// A scan as it arrives from the server. Indices run [z, y, x]: to the head, the back and the patient's left.

import { Parts, VoxelMap } from "./overlay.js";

const ARRAYS = { int16: Int16Array, int32: Int32Array, float32: Float32Array, float64: Float64Array };
const SLICES_AT_ONCE = 16;

async function ask(url) {
  const answer = await fetch(url).catch(() => null);
  if (!answer) throw new Error("the workbench does not answer. Start it again, and reload the page.");
  if (!answer.ok) throw new Error("its files could not be opened. Choose their folder again, and reload the page.");
  if (answer.headers.has("X-Voxel-Type")) return answer;
  const about = await answer.json();
  if (about.problem) throw new Error(about.problem);
  return about;
}

class Outline {
  constructor(about) {
    Object.assign(this, about);
    this.bits = Uint8Array.from(atob(about.bits), (letter) => letter.charCodeAt(0));
  }

  holds(voxel) {
    let index = 0;
    for (let axis = 0; axis < 3; axis++) {
      const within = voxel[axis] - this.start[axis];
      if (within < 0 || within >= this.shape[axis]) return false;
      index = index * this.shape[axis] + within;
    }
    return Boolean(this.bits[index >> 3] & (128 >> (index & 7)));
  }
}

export class Scan {
  static async open(url) {
    return new Scan(url, await ask(`${url}/about`));
  }

  constructor(url, about) {
    Object.assign(this, about, { url, outlines: about.outlines.map((outline) => new Outline(outline)) });
    this.slices = new Array(this.shape[0]).fill(null);
  }

  /** The voxel's value, or NaN until its slice has arrived. */
  value([z, y, x]) {
    return this.slices[z]?.[y * this.shape[2] + x] ?? NaN;
  }

  /** Fetch one of `overlays`. A map fills the box of the first reader's outline. */
  async overlay(key) {
    const answer = await ask(`${this.url}/overlay?${new URLSearchParams({ key, version: this.version })}`);
    if (answer.parts) return new Parts(answer.parts.map((part) => new Outline(part)));
    return new VoxelMap(this.outlines[0], new ARRAYS[answer.headers.get("X-Voxel-Type")](await answer.arrayBuffer()));
  }

  /** Fetch what is missing of a range of slices, always the nearest to `focus()` next. Yields after each part. */
  async *load([low, high], focus) {
    for (;;) {
      const missing = [...this.slices.keys()].filter((z) => z >= low && z < high && !this.slices[z]);
      if (!missing.length) return;
      const wanted = focus();
      let first = missing.reduce((best, z) => (Math.abs(z - wanted) < Math.abs(best - wanted) ? z : best));
      let stop = first + 1;
      for (let step = 0; step < 2 * SLICES_AT_ONCE && stop - first < SLICES_AT_ONCE; step++) {
        if (step % 2 && first > low && !this.slices[first - 1]) first--;
        if (!(step % 2) && stop < high && !this.slices[stop]) stop++;
      }
      const answer = await ask(`${this.url}/slices?first=${first}&stop=${stop}&version=${this.version}`);
      const voxels = new ARRAYS[answer.headers.get("X-Voxel-Type")](await answer.arrayBuffer());
      const area = this.shape[1] * this.shape[2];
      for (let z = first; z < stop; z++) this.slices[z] = voxels.subarray((z - first) * area, (z - first + 1) * area);
      yield;
    }
  }
}
