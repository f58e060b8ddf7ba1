"""Maps of the GLCM features, as [features, voxels]. A window with no pair of voxels gives NaN."""

import math

import numpy as np
from numpy.typing import NDArray

from radiomics_pipeline.features.kernels import kernel
from radiomics_pipeline.features.maps.correlation import Matrices, ranked_magnitudes
from radiomics_pipeline.features.maps.windows import Windows, count_logs, pair_ends, room_for
from radiomics_pipeline.features.parameters.catalogue import COMPUTED

_FEATURES, _MCC = len(COMPUTED["glcm"]), COMPUTED["glcm"].index("MCC")
_WAITING = 2**12  # matrices whose MCC is found together
_ENTRIES = 2**15  # and their entries


@kernel
def glcm_maps(
    image: NDArray, windows: Windows, steps: NDArray, top: int, symmetric: bool, find_mcc: bool
) -> tuple[NDArray, NDArray]:
    """The mean over the directions, and which of them have pairs [directions, voxels]. The MCC is 1 unless found.

    A window has few pairs, so the features of `families.glcm` are summed over the cells that occur, from whole counts.
    """
    voxels, most = len(windows.centres), len(windows.places)
    maps, paired = np.full((_FEATURES, voxels), np.nan, np.float32), np.zeros((len(steps), voxels), np.bool_)
    cube, _ = room_for(windows)
    ends, pair_counts = pair_ends(windows, steps)
    logs, closeness, totals = count_logs(2 * most), _closeness(top), np.zeros(_FEATURES)
    roots = 1 / np.sqrt(np.arange(2 * most + 1))
    bits = int(math.log2(top)) + 1  # a cell's number is its row, and then its column in so many bits
    tally, cells = np.zeros((top + 1) << bits, np.uint16), np.empty(most + 1, np.uint32)
    # Rows and columns are nodes. Those of a symmetric matrix are the same ones, and other columns follow the rows.
    shift = 0 if symmetric else top + 1
    tallies = np.zeros((3, 2 * top + 2), np.uint32)
    by_node, by_sum, by_gap = tallies[0], tallies[1], tallies[2]
    nodes, number = np.empty(2 * most + 1, np.uint32), np.empty(2 * top + 2, np.uint32)
    capacity, entries = _WAITING + len(steps) + 1, _ENTRIES + len(steps) * most
    sizes, starts, owners = np.empty(capacity, np.int64), np.zeros(capacity, np.int64), np.empty(capacity, np.int64)
    rows, columns = np.empty(entries, np.uint32), np.empty(entries, np.uint32)
    values, waiting, mccs = np.empty(entries), 0, np.zeros(voxels)
    for voxel in range(voxels):
        for k in range(most):
            cube[windows.places[k]] = image[np.uint64(windows.centres[voxel] + windows.sources[k])]
        matrices = 0
        for direction in range(len(steps)):
            distinct = 0
            for k in range(pair_counts[direction]):
                i, j = np.int64(cube[ends[direction, k, 0]]), np.int64(cube[ends[direction, k, 1]])
                counts = min(i, j) > 0
                cell = np.uint32(min(i, j) << bits | max(i, j) if symmetric else i << bits | j)
                before = tally[cell]
                tally[cell], cells[np.uint64(distinct)] = before + counts, cell
                distinct += counts & (before == 0)
            if distinct == 0:
                continue
            paired[direction, voxel], matrices = True, matrices + 1

            n = sum_i = sum_j = sum_gap = squares = largest = products = contrast = mirrored = np.int64(0)
            size = 0
            cell_logs = id_ = idn = idm = idmn = inverse_variance = 0.0
            for k in range(distinct):
                count, i, j = np.int64(tally[cells[k]]), np.int64(cells[k] >> bits), cells[k] & ((1 << bits) - 1)
                gap, row, column = np.uint32(abs(i - j)), np.uint32(i), np.uint32(j + shift)
                nodes[np.uint64(size)], size = row, size + (by_node[row] == 0)
                by_node[row] += count
                nodes[np.uint64(size)], size = column, size + (by_node[column] == 0)
                by_node[column] += count
                by_sum[np.uint32(i + j)] += count
                by_gap[gap] += count
                halved = symmetric & (gap > 0)  # the count is shared with the cell's mirror image
                doubled = count * (2 - halved)
                n, sum_i, sum_j, sum_gap = n + count, sum_i + count * i, sum_j + count * j, sum_gap + count * abs(i - j)
                squares, largest, mirrored = squares + count * doubled, max(largest, doubled), mirrored + count * halved
                products, contrast = products + count * i * j, contrast + count * (i - j) ** 2
                cell_logs += logs[np.uint64(count)]
                id_, idn = id_ + count * closeness[gap, 0], idn + count * closeness[gap, 1]
                idm, idmn = idm + count * closeness[gap, 2], idmn + count * closeness[gap, 3]
                inverse_variance += count * closeness[gap, 4]
            share = 1 / n
            mean_sum, mean_gap, log_n = (sum_i + sum_j) * share, sum_gap * share, logs[n] * share
            if symmetric:
                sum_i = sum_j = sum_i + sum_j
            weight = 2 * n if symmetric else n  # of all rows together

            if find_mcc:  # the matrix p / sqrt(px py), whose second singular value is the MCC
                for k in range(size):
                    number[nodes[k]] = k
                for k in range(distinct):
                    row, column = np.uint32(cells[k] >> bits), np.uint32((cells[k] & ((1 << bits) - 1)) + shift)
                    at, count = np.uint64(starts[waiting] + k), np.int64(tally[cells[k]]) * (1 + (row == column))
                    rows[at], columns[at] = number[row], number[column]
                    values[at] = count * roots[by_node[row]] * roots[by_node[column]]
                sizes[waiting], owners[waiting], starts[waiting + 1] = size, voxel, starts[waiting] + distinct
                waiting += 1

            row_logs = column_logs = sum_logs = gap_logs = tendency = shade = prominence = 0.0
            row_squares = column_squares = np.int64(0)
            for k in range(size):
                node = np.int64(nodes[k])
                count, by_node[nodes[k]] = np.int64(by_node[nodes[k]]), 0
                if node > top:
                    column_logs += logs[np.uint64(count)]
                    column_squares += count * (node - shift) ** 2
                else:
                    row_logs += logs[np.uint64(count)]
                    row_squares += count * node**2
            if symmetric:
                column_logs, column_squares = row_logs, row_squares
            for k in range(distinct):
                count, i, j = np.int64(tally[cells[k]]), np.int64(cells[k] >> bits), cells[k] & ((1 << bits) - 1)
                gap, both, off = np.uint32(abs(i - j)), np.uint32(i + j), i + j - mean_sum
                sum_logs, gap_logs = sum_logs + logs[by_sum[both]], gap_logs + logs[by_gap[gap]]
                tally[cells[k]], by_sum[both], by_gap[gap] = 0, 0, 0
                spread = count * off * off
                tendency, shade, prominence = tendency + spread, shade + spread * off, prominence + spread * off * off

            # These three are whole numbers, weight squared times the variances and the covariance.
            row_spread, column_spread = weight * row_squares - sum_i**2, weight * column_squares - sum_j**2
            covariance = weight * products * (1 + symmetric) - sum_i * sum_j
            part = share / 2 if symmetric else share
            row_entropy, column_entropy = (logs[weight] - row_logs) * part, (logs[weight] - column_logs) * part
            entropy = log_n - (cell_logs - mirrored) * share
            varies = row_spread > 0 and column_spread > 0
            information = max(row_entropy + column_entropy - entropy, 0.0) if varies else 0.0
            correlation = covariance / math.sqrt(float(row_spread) * column_spread) if varies else 1.0
            imc1 = -information / max(row_entropy, column_entropy) if varies else 0.0
            features = (
                *(sum_i * part, row_spread * part * part, products * share, correlation, 1.0),
                *(squares * share * share / 2, entropy, largest * share / 2),
                *(imc1, math.sqrt(1 - math.exp(-2 * information))),
                *(mean_sum, (logs[n] - sum_logs) * share, tendency * share, shade * share, prominence * share),
                *(mean_gap, (n * contrast - sum_gap**2) * share * share, (logs[n] - gap_logs) * share),
                *(contrast * share, id_ * share, idn * share, idm * share, idmn * share, inverse_variance * share),
            )
            for k in range(_FEATURES):
                totals[k] += features[k]
        for k in range(_FEATURES if matrices else 0):
            maps[k, voxel], totals[k] = totals[k] / matrices, 0.0
        if waiting >= _WAITING or starts[waiting] >= _ENTRIES or voxel == voxels - 1:
            # With columns as nodes of their own, each singular value is an eigenvalue twice, once with each sign.
            found = ranked_magnitudes(Matrices(sizes, starts, rows, columns, values), waiting, 2 if symmetric else 3)
            for k in range(waiting):
                mccs[owners[k]] += found[k]
            waiting = 0
    for voxel in range(voxels if find_mcc else 0):
        matrices = 0
        for direction in range(len(steps)):
            matrices += paired[direction, voxel]
        maps[_MCC, voxel] = mccs[voxel] / matrices
    return maps, paired


@kernel
def _closeness(top: int) -> NDArray:
    """By the gap between two levels, a pair's weight in Id, Idn, Idm, Idmn and InverseVariance."""
    weights = np.empty((top, 5))
    for gap in range(top):
        for k, divisor in enumerate((1.0 + gap, 1 + gap / top, 1.0 + gap**2, 1 + (gap / top) ** 2, float(gap**2))):
            weights[gap, k] = 1 / divisor if divisor else 0.0
    return weights
