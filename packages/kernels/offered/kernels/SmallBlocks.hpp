// For matrices with `Size` unknowns at each node, and with a size of 1 for any whose entries lie
// near the diagonal. A dense block has one 16-bit distance in place of its column indices. With one
// triangle, a block above the diagonal serves for its mirror image too.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <numeric>

#include "kernels/CompressedRows.hpp"
#include "kernels/PrivateFormat.hpp"

namespace ESR::Kernels {

template <bool OneTriangle>
using BlockDistance = std::conditional_t<OneTriangle, std::uint16_t, std::int16_t>;

template <class Scalar, template <class> class Vector, int Size, bool OneTriangle>
class SmallBlocks final : public PrivateFormat<Scalar> {
  static_assert(productChunkLength % Size == 0);

 public:
  // The rows are a multiple of `Size`. `blocks` is a guess of how many will be stored.
  template <class Offset>
  SmallBlocks(const CompressedRows<Scalar, Offset>& matrix, std::size_t blocks, Symmetry symmetry)
      : PrivateFormat<Scalar>(matrix.rows), symmetry_(symmetry) {
    const int nodes = matrix.rows / Size;
    blocks_.reserve(blocks + ahead);
    distances_.reserve(blocks);
    starts_.resize(nodes + 1);
    starts_[0] = 0;
    Gathered gathered(nodes);
    std::vector<std::size_t> unmirrored(OneTriangle ? nodes : 0);
    for (int node = 0; node < nodes; ++node) {
      gather(matrix, node, gathered);
      for (const int other : gathered.nodes) {
        if (OneTriangle && other < node) continue;
        blocks_.push_back(gathered.of(other));
        distances_.push_back(static_cast<Distance>(other - node));
      }
      starts_[node + 1] = blocks_.size();
      this->beginsWith(node * Size / productChunkLength, (gathered.nodes.back() + 1) * Size);
      if constexpr (OneTriangle) {
        unmirrored[node] = starts_[node] + 1;
        for (auto other = gathered.nodes.begin(); *other < node; ++other)
          mirrorBlock(node, *other, gathered.of(*other), unmirrored[*other]);
      }
    }
    for (int node = 0; OneTriangle && node < nodes; ++node)
      mirrorAbsentBlocks(node, nodes, unmirrored[node]);
    blocks_.resize(blocks_.size() + ahead);
    this->sortOthers();
  }

  void begin(int chunk, const Scalar* p, Scalar* q) const override {
    if (OneTriangle)
      std::fill(q + (chunk > 0 ? this->needs(chunk - 1).toBegin : 0),
                q + this->needs(chunk).toBegin, Scalar{});
    withWidestVectors([&] { multiply(this->chunks()[chunk], p, q); });
  }
  std::string name() const override {
    const std::string size = std::to_string(Size);
    return (Size == 1 ? "short offsets" : size + "x" + size + " blocks") +
           (OneTriangle ? ", one triangle" : "");
  }

 private:
  using Distance = BlockDistance<OneTriangle>;
  using Block = std::array<std::array<Scalar, Size>, Size>;
  using Rows = std::array<Scalar, Size>;
  static constexpr std::size_t cacheLine = 64;
  static constexpr std::size_t ahead =
      32 * cacheLine / sizeof(Block);  // blocks that are prefetched

  // The blocks of one node's rows, with that on the diagonal among them.
  struct Gathered {
    explicit Gathered(int all) : placeOfNode(all, -1) {}
    Block& of(int node) {
      if (placeOfNode[node] < 0) {
        placeOfNode[node] = static_cast<int>(blocks.size());
        blocks.push_back({});
        nodes.push_back(node);
      }
      return blocks[placeOfNode[node]];
    }
    void clear() {
      for (const int node : nodes) placeOfNode[node] = -1;
      nodes.clear();
      blocks.clear();
    }

    std::vector<int> placeOfNode;
    std::vector<int> nodes;
    std::vector<Block> blocks;
  };

  template <class Offset>
  void gather(const CompressedRows<Scalar, Offset>& matrix, int node, Gathered& gathered) {
    gathered.clear();
    for (int i = 0; i < Size; ++i) {
      const int row = node * Size + i;
      const Offset end = matrix.starts[row + 1];
      for (Offset entry = matrix.starts[row]; entry < end;) {
        const int column = matrix.column(entry);
        const int other = column / Size;
        if (!matrix.isOwn(column) ||
            std::abs(other - node) > std::numeric_limits<Distance>::max()) {
          this->addOther(row, column, matrix.values[entry++]);
          continue;
        }
        Rows& values = gathered.of(other)[i];
        for (unsigned j = 0; entry < end && (j = matrix.column(entry) - other * Size) < Size;
             ++entry)
          values[j] += matrix.values[entry];
      }
    }
    gathered.of(node);
    if (!std::is_sorted(gathered.nodes.begin(), gathered.nodes.end()))
      std::sort(gathered.nodes.begin(), gathered.nodes.end());
  }

  // `next` is the first of the earlier node's blocks whose mirror image has not been seen.
  void mirrorBlock(int node, int earlier, const Block& lower, std::size_t& next) {
    mirrorAbsentBlocks(earlier, node, next);
    if (next < starts_[earlier + 1] && earlier + distances_[next] == node)
      return mirrorEntries(node, earlier, lower, blocks_[next++]);
    Block absent{};
    mirrorEntries(node, earlier, lower, absent);
  }

  void mirrorAbsentBlocks(int earlier, int end, std::size_t& next) {
    for (; next < starts_[earlier + 1] && earlier + distances_[next] < end; ++next)
      mirrorEntries(earlier + distances_[next], earlier, {}, blocks_[next]);
  }

  void mirrorEntries(int node, int earlier, const Block& lower, Block& upper) {
    for (int i = 0; i < Size; ++i) {
      for (int j = 0; j < Size; ++j) {
        if (lower[i][j] == conjugate(upper[j][i])) continue;
        this->mirror(node * Size + i, earlier * Size + j, lower[i][j], upper[j][i],
                     blocks_[starts_[node]][i][i], blocks_[starts_[earlier]][j][j], symmetry_);
      }
    }
  }

  // Entry by entry, which vectorises. Each row of `terms` is summed once for all the node's blocks.
  static void addProducts(const Block& block, const Scalar* input, Block& terms) {
    for (int i = 0; i < Size; ++i) {
      for (int j = 0; j < Size; ++j) terms[i][j] += block[i][j] * input[j];
    }
  }

  static void addMirroredProduct(const Block& block, const Rows& input, Scalar* output) {
    Rows sums{};
    for (int j = 0; j < Size; ++j) sums[j] = conjugate(block[0][j]) * input[0];
    for (int i = 1; i < Size; ++i) {
      for (int j = 0; j < Size; ++j) sums[j] += conjugate(block[i][j]) * input[i];
    }
    for (int j = 0; j < Size; ++j) output[j] += sums[j];
  }

  void multiply(const Chunk chunk, const Scalar* __restrict p, Scalar* __restrict q) const {
    const Block* __restrict blocks = blocks_.data();
    const Distance* distances = distances_.data();
    const bool prefetch = Size > 1 && blocks_.size() * Size * Size > mostEntriesInCache;
    const bool pastTheCache = readsPastTheCache();
    std::size_t at = starts_[chunk.first / Size];
    for (int node = chunk.first / Size; node < chunk.end / Size; ++node) {
      const Scalar* input = p + node * Size;
      Scalar* output = q + node * Size;
      Rows own{};
      Block terms{};
      for (int i = 0; i < Size; ++i) own[i] = input[i];
      if (OneTriangle) addProducts(blocks[at++], input, terms);
      for (const std::size_t end = starts_[node + 1]; at < end; ++at) {
        for (std::size_t byte = 0; prefetch && byte < sizeof(Block); byte += cacheLine)
          prefetchMatrix(reinterpret_cast<const char*>(blocks + at + ahead) + byte, pastTheCache);
        const std::ptrdiff_t offset = std::ptrdiff_t{distances[at]} * Size;
        addProducts(blocks[at], input + offset, terms);
        if (OneTriangle) addMirroredProduct(blocks[at], own, output + offset);
      }
      for (int i = 0; i < Size; ++i)
        output[i] =
            std::accumulate(terms[i].begin(), terms[i].end(), OneTriangle ? output[i] : Scalar{});
    }
  }

  Symmetry symmetry_;
  Vector<Block> blocks_;  // with one triangle, a node's first is on the diagonal
  Vector<Distance> distances_;
  Vector<std::size_t> starts_;
};

}  // namespace ESR::Kernels
