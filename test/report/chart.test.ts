import { expect, test } from 'vitest';
import { drawBarChart, drawBoxPlot, drawLineChart } from '../../src/report/chart.ts';
import { getElements, getTexts, SPECIAL_CHARACTER_NAMES } from './svg.ts';

const axes = { x: { label: 'x' }, y: { label: 'y' }, height: 100 };
const getAttributes = (svg, name) => getElements(svg, name).map(({ attributes }) => attributes);
const getBars = (svg) => getAttributes(svg, 'rect').filter(({ stroke }) => stroke === '#fff');

test('a box spans the quartiles, and a value beyond the whiskers is an outlier', () => {
  const points = [10, 20, 30, 40, 100].map((y) => ({ x: 'a', y }));
  const svg = drawBoxPlot(points, axes);
  expect(getAttributes(svg, 'rect').at(-1)).toMatchObject({ y: '60', height: '20' });
  expect(getAttributes(svg, 'circle').map(({ cy }) => cy)).toEqual(['0']);
});

test('stacked bars sum their points, and are stacked without gaps', () => {
  const points = [...'aaab'].map((series) => ({ x: 1, y: 25, series }));
  expect(getBars(drawBarChart(points, { ...axes, stacked: true }))).toMatchObject([
    { y: '25', height: '75' },
    { y: '0', height: '25' },
  ]);
});

test('a log axis spaces powers evenly, and clamps zero to the minimum', () => {
  const points = [0, 1, 10, 100].map((y, x) => ({ x, y }));
  const svg = drawLineChart(points, { ...axes, y: { label: 'y', log: true } });
  expect(getAttributes(svg, 'circle').map(({ cy }) => cy)).toEqual(['100', '100', '50', '0']);
});

test.each([drawBoxPlot, drawBarChart, drawLineChart])(
  '%o escapes labels, marks censored points and accepts empty input',
  (drawChart) => {
    const points = SPECIAL_CHARACTER_NAMES.map((name) => ({
      x: name,
      y: 1,
      series: name,
      facet: name,
      censored: true,
    }));
    const texts = getTexts(drawChart(points, axes));
    for (const name of SPECIAL_CHARACTER_NAMES) expect(texts.filter((text) => text === name)).toHaveLength(3);
    expect(texts).toContain('hit the limit');
    expect(drawChart([], axes)).not.toMatch(/NaN|Infinity/);
  },
);
