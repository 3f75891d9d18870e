/** The generator's state. Seeded alike, this script and the server make the same choices. */
let seed = 0n;

/**
 * Picks a branch by weight, with SplitMix64.
 * @param {number[]} weights
 */
function choose(...weights) {
  let bits = (seed = BigInt.asUintN(64, seed + 0x9e3779b97f4a7c15n));
  bits = BigInt.asUintN(64, (bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
  bits = BigInt.asUintN(64, (bits ^ (bits >> 27n)) * 0x94d049bb133111ebn);
  const share = Number((bits ^ (bits >> 31n)) >> 11n) / 2 ** 53;
  let left = share * weights.reduce((sum, weight) => sum + weight);
  const index = weights.findIndex((weight) => (left -= weight) < 0);
  return index < 0 ? weights.findLastIndex((weight) => weight > 0) : index;
}
