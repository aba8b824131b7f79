import type { RegimeSwitch } from '../preprocessing/regimes.ts';
import type { ChangePoint, Coefficient, Symptom } from '../types.ts';

/** An edge changes if its coefficients in two regimes differ by this many standard errors. */
const MIN_CHANGE = 2.5;
const MAX_REPORTED_CHANGES = 5;

/** The switches with the edges that change at each. A detected switch at which none does is left out. */
export function listChangePoints(
  switches: RegimeSwitch[],
  coefficients: Coefficient[],
  isKnown = false,
): ChangePoint[] {
  const changePoints = switches.map(({ regimes: indices, ...location }) => ({
    ...location,
    edges: coefficients.flatMap(({ edge, regimes }) => {
      if (!regimes) return [];
      const [before, after] = indices.map((index) => regimes[index]);
      return Math.abs(after.value - before.value) > MIN_CHANGE * Math.hypot(before.error, after.error) ? [edge] : [];
    }),
  }));
  return changePoints.filter(({ edges }) => isKnown || edges.length > 0);
}

/** Reports the effects that change over time, and those that are curved. `coefficients` are those of the result. */
export function reportVariation(changePoints: ChangePoint[], coefficients: Coefficient[]): Symptom[] {
  const changes = changePoints.filter(({ edges }) => edges.length > 0);
  const curvedEdges = coefficients.flatMap(({ edge, curve }) => (curve && edge[0] !== edge[1] ? [edge] : []));
  const findings: Symptom[] = curvedEdges.length > 0 ? [{ code: 'curves', edges: curvedEdges }] : [];
  if (changes.length > 0)
    findings.push({
      code: 'regimes',
      count: changes.length,
      changePoints: changes.slice(0, MAX_REPORTED_CHANGES),
      isModeled: coefficients.some(({ regimes }) => regimes),
    });
  return findings;
}
