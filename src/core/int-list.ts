/** A growable array of 32-bit integers. */
export class IntList {
  data = new Int32Array(16);
  length = 0;

  push(value: number): void {
    if (this.length === this.data.length) this.grow();
    this.data[this.length++] = value;
  }

  /** Valid until the next `push`. */
  getView(start = 0): Int32Array {
    return this.data.subarray(start, this.length);
  }

  private grow(): void {
    const resized = new Int32Array(this.length * 2);
    resized.set(this.data);
    this.data = resized;
  }
}
