import { extent } from 'd3-array';
import type { GroupEdge, GroupLink, GroupResult } from '../series/groups/types.ts';
import { formatCount } from './format.ts';
import type { Column } from './learned-edges.ts';

export type NetworkLink = GroupLink & Partial<GroupEdge>;

/** One of the three networks, as the terminal and the report show it. */
export interface NetworkView {
  title: string;
  /** What the links are, how many are listed, and how many differ between the groups. */
  description: string;
  isDirected: boolean;
  columns: Column<NetworkLink>[];
  /** The links that are significant or differ between the groups, the largest first. */
  links: NetworkLink[];
}

const SIGNIFICANCE_LEVEL = 0.05;

const NETWORKS = [
  { key: 'temporal', title: 'Temporal network', meaning: 'Coefficients of the previous row, given all variables' },
  { key: 'contemporaneous', title: 'Contemporaneous network', meaning: 'Partial correlations of the residuals' },
  { key: 'between', title: 'Between-subject network', meaning: "Partial correlations of the subjects' means" },
] as const;

export const formatFixed = (value?: number): string => value?.toFixed(2) ?? '';
const formatPValue = (value?: number): string =>
  value === undefined ? '' : value < 0.001 ? '<0.001' : value.toFixed(3);

export const MEAN_COLUMNS: Column<GroupLink>[] = [
  { heading: 'Mean', formatCell: ({ mean }) => formatFixed(mean) },
  { heading: 'Error', formatCell: ({ error }) => formatFixed(error) },
];

export const SPREAD_COLUMN: Column<NetworkLink> = {
  heading: 'Spread',
  formatCell: ({ spread }) => formatFixed(spread),
};

export const RANGE_COLUMN: Column<NetworkLink> = {
  heading: 'Range of subjects',
  formatCell({ shrunken = [] }) {
    const [min, max] = extent(shrunken, (interval) => interval?.value);
    return min === undefined ? '' : `${formatFixed(min)} to ${formatFixed(max)}`;
  },
};

export function sortByEffectSize<Link extends GroupLink>(links: Link[]): Link[] {
  return links.toSorted((a, b) => Math.abs(b.mean ?? 0) - Math.abs(a.mean ?? 0));
}

export function createNetworkViews({ networks, comparison }: GroupResult): NetworkView[] {
  if (!networks) return [];
  return NETWORKS.map(({ key, title, meaning }) => {
    const allLinks: NetworkLink[] = networks[key] ?? [];
    const isDirected = key === 'temporal';
    const isSignificant = ({ pValue = 1 }: NetworkLink): boolean => pValue < SIGNIFICANCE_LEVEL;
    const isCompared = comparison && key !== 'between';
    const columns: Column<NetworkLink>[] = [
      { heading: 'Link', formatCell: ({ edge }) => edge.join(isDirected ? ' -> ' : ' -- ') },
      ...MEAN_COLUMNS,
      { heading: 'p', formatCell: ({ pValue }) => formatPValue(pValue) },
    ];
    if (key !== 'between') columns.push(SPREAD_COLUMN, RANGE_COLUMN);
    const sentences = [
      `${meaning}: ${allLinks.filter(isSignificant).length} of ${formatCount(allLinks.length, 'link')} at p < ${SIGNIFICANCE_LEVEL}, uncorrected.`,
    ];
    if (isCompared) {
      const [first, second] = comparison.groups;
      columns.push(
        { heading: 'Difference', formatCell: ({ difference }) => formatFixed(difference?.value) },
        { heading: 'q', formatCell: ({ difference }) => formatPValue(difference?.qValue) },
      );
      const differingCount = allLinks.filter(({ difference }) => difference?.found).length;
      sentences.push(`Differing between the groups (${second} less ${first}): ${differingCount || 'none'}.`);
    }
    return {
      title,
      description: networks[key]
        ? sentences.join(' ')
        : 'Not estimated: the subjects are too few, or their means too alike.',
      isDirected,
      columns,
      links: sortByEffectSize(allLinks.filter((link) => isSignificant(link) || link.difference?.found)),
    };
  });
}
