/** Linear equations over GF(2), each a bit mask of the unknowns whose sum is zero. */
export class ParitySystem {
  private readonly basis: bigint[] = [];

  /**
   * The canonical form of `sum`: equal for two sums exactly when the equations imply their equality. Eliminates high
   * bits first.
   */
  reduce(sum: bigint): bigint {
    let remainder = sum;
    for (const equation of this.basis) if ((remainder ^ equation) < remainder) remainder ^= equation;
    return remainder;
  }

  add(equation: bigint): void {
    const remainder = this.reduce(equation);
    if (remainder !== 0n) this.basis.push(remainder);
  }
}
