// Arithmetic on a size's rule: `min <= size <= max`, and `size % period` among `residues`.

/** The greatest valid size up to `size`, and the least from it on. Both are `size` where that is valid. */
export function validAround(size, { min, max, period, residues }) {
  const [low, high] = [Number(min), Number(max ?? Infinity)];
  const modulo = (number) => ((number % period) + Number(period)) % period;
  const [top, bottom] = [Math.min(size, high), Math.max(size, low)];
  const below = residues.reduce((best, residue) => Math.max(best, top - modulo(top - residue)), -Infinity);
  const above = residues.reduce((best, residue) => Math.min(best, bottom + modulo(residue - bottom)), Infinity);
  return [below, above].filter((found) => Number.isSafeInteger(found) && low <= found && found <= high);
}

/** A valid size near what people commonly use on such an axis. */
export function usualSize(axis, rank, rule) {
  const isChannels = rank >= 4 && axis === 1;
  const usual = axis === 0 ? 1 : isChannels ? 3 : rank >= 4 ? 224 : 16;
  return (rule && validAround(usual, rule).at(-1)) ?? usual;
}
