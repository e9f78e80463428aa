// The basis V of a GMRES cycle, with L A M V = V H for a left and a right preconditioner L and M.
// Each column has a basis and an H of its own, which may be shorter than the others'.
//
// A vector is never changed once H has its column, so that a recovery can build on any prefix. The
// one that a whole cycle's last step gives is not kept, as only its length counts.
#pragma once

#include "comm/Collectives.hpp"
#include "comm/Evidence.hpp"
#include "comm/Hash.hpp"
#include "linalg/Norms.hpp"
#include "linalg/RowScales.hpp"
#include "methods/BasisVectors.hpp"
#include "methods/Hessenberg.hpp"
#include "solver/Iteration.hpp"

namespace ESR::ESR_INSTANCE {

// All methods but the two that release memory are collective.
class Arnoldi : private Operands {
 public:
  using Matrices = std::vector<Hessenberg>;  // by column
  // Sums over the ranks, and tells whether to go on.
  using FirstSum = std::function<bool(PerColumn& sums)>;

  explicit Arnoldi(const Operands& operands)
      : Operands(operands),
        rows_(product.rows()),
        sweeps_(rows_, width),
        sides_(preconditioner.sides(cycle.isAllOnTheLeft())),
        flexible_(cycle.flexible && !sides_.right.isPointwise()),
        input_(product.inputRows(), width),
        image_(rows_, width) {}

  // v₀ = L r / ‖L r‖. Gives ‖M L r‖² too, as the next step needs M v₀ anyway.
  Matrices begin(const Columns& residual, PerColumn& measure) {
    const Columns first = basis_.reach(0);
    sides_.left.apply(map, residual, first);
    const PerColumn lengths = norms(comm, first, rows_);
    sweeps_.fuse("ESR::normalise", 0, [&](Piece piece, double* /*sums*/) {
      const double length = lengths[piece.column];
      piece.setToSum(first, piece.times(length > 0 ? 1 / length : 0, first));
    });
    Matrices matrices(lengths.begin(), lengths.end());
    precondition(std::vector<int>(width));
    inputIsFirst_ = true;
    measure = norms(comm, *input_, rows_);
    for (int c = 0; c < width; ++c) measure[c] = std::pow(measure[c] * lengths[c], 2);
    return matrices;
  }

  // ‖M L r‖². `r` may be what residualOf() gave.
  PerColumn measure(const Columns& r) {
    const OwnedColumns between(rows_, width);
    sides_.left.apply(map, r, *between);
    applyRight(*between);
    return dots(comm, *input_, *input_, rows_);
  }

  void releaseBasis() {
    basis_.release();
    preconditioned_.release();
  }

  // Between two cycles, when the state and its copies exist twice over.
  void releaseTail() { basis_.releaseTail(); }

  // ‖L r‖
  PerColumn leftNorms(const Columns& r) {
    sides_.left.apply(map, r, *image_);
    return norms(comm, *image_, rows_);
  }

  // One step in the chosen columns. `matrices` change only once all communication is over. They do
  // not know the overlaps of a `reformed` basis, which therefore takes a second round.
  std::optional<StopReason> extend(Matrices& matrices, const std::vector<bool>& chosen,
                                   bool reformed, const FirstSum& firstSum) {
    std::vector<int> newest(width);
    std::vector<NewVector> vectors(width);
    for (int c = 0; c < width; ++c) {
      newest[c] = matrices[c].steps();
      vectors[c].unfinished = chosen[c];
      vectors[c].column.resize(newest[c] + 1);
    }
    multiply(newest);
    basis_.reach(std::min(longest(matrices) + 1, cycle.length - 1));
    constexpr int mostRounds = 4;
    const auto isUnfinished = [](const NewVector& each) { return each.unfinished; };
    for (int round = 0;
         round < mostRounds && std::any_of(vectors.begin(), vectors.end(), isUnfinished); ++round) {
      if (auto reason = orthogonalise(matrices, vectors, round == 0 ? &firstSum : nullptr))
        return reason;
      for (NewVector& vector : vectors)
        vector.unfinished = vector.unfinished || (reformed && round == 0 && vector.hasDirection());
    }
    for (int c = 0; c < width; ++c) {
      if (!chosen[c]) continue;
      NewVector& vector = vectors[c];
      vector.column.push_back(vector.unfinished ? 0 : vector.length);
      matrices[c].append(std::move(vector.column), vector.overlaps);
    }
    return std::nullopt;
  }

  // result = x + M V y, for the y of the least residual.
  void addCorrection(const Matrices& matrices, const Columns& x, const Columns& result) {
    if (longest(matrices) == 0) return copyRows(x, result, rows_);
    std::vector<Numbers> solutions;
    for (const Hessenberg& matrix : matrices) solutions.push_back(matrix.solution());
    combinePreconditioned(solutions);
    sweeps_.fuse("ESR::correct", 0, [&](Piece piece, double* /*sums*/) {
      piece.setToSum(result, piece.times(1, x), piece.times(1, *input_));
    });
  }

  // b − A x, which lasts until the basis is next used.
  const Columns& residualOf(const Columns& x) {
    inputIsFirst_ = false;
    copyRows(x, *input_, rows_);
    product.multiply(*input_, *image_);
    subtractFrom(**rhs, *image_, rows_);
    return *image_;
  }

  // After begin(). Takes the rows that `before` still has, and forms the others from the relation.
  // It is null on a spare. No dot product is repeated.
  void reform(const Matrices& matrices, const Arnoldi* before, int firstLostRow) {
    for (int step = 0; step < longest(matrices); ++step) {
      Evidence::heartbeat();
      std::vector<int> newest;
      for (const Hessenberg& matrix : matrices) newest.push_back(std::min(step, matrix.steps()));
      multiply(newest);
      if (step + 1 == cycle.length) return;
      const Columns next = basis_.reach(step + 1);
      const int kept = before != nullptr && step + 1 < before->basis_.size() ? firstLostRow : 0;
      for (int c = 0; c < width; ++c) {
        if (step >= matrices[c].steps()) continue;
        if (kept > 0)
          copyRows(someColumns(before->basis_[step + 1], c, 1), someColumns(next, c, 1), kept);
        Numbers weights = negated(matrices[c].column(step));
        const double length = -std::real(weights.back());
        weights.pop_back();
        addCombination(Piece{{kept, rows_}, c}, basis_.reached(), weights,
                       length != 0 ? 1 / length : 0, *image_, next);
      }
    }
  }

  // Both test one pseudo-random combination of the basis, which costs a few passes over it.
  bool isOrthonormal(const Matrices& matrices, double allowed) {
    const std::vector<Numbers> weights = probes(matrices, true);
    combine(basis_.reached(), weights, *image_);
    const int most = Parts::count * (longest(matrices) + 1);
    PerColumn sums = sweeps_.fuse("ESR::overlaps", 2 * most, [&](Piece piece, double* sum) {
      const auto count = static_cast<int>(weights[piece.column].size());
      addDotsWithBasis(piece, basis_.reached(), count, *image_, sum, sum + most);
    });
    sumOverRanks(comm, sums);
    bool close = true;
    for (int c = 0; c < width; ++c) {
      for (int i = 0; i < static_cast<int>(weights[c].size()); ++i)
        close = close && std::abs(Parts::at(&sums[2 * most * c], i) - weights[c][i]) <= allowed;
    }
    return close;
  }

  // In the norm to `relative`, and loosely in each row for that row's own size.
  bool satisfiesRelation(const Matrices& matrices, double relative) {
    if (longest(matrices) == 0) return true;
    const std::vector<Numbers> weights = probes(matrices, false);
    std::vector<Numbers> images(width);
    for (int c = 0; c < width; ++c) {
      images[c] = matrices[c].times(weights[c]);
      if (!hasNewest(matrices[c])) images[c].pop_back();
    }
    const OwnedColumns probe(rows_, width);
    const OwnedColumns gap(rows_, width);
    combine(basis_.reached(), weights, *probe);
    combine(basis_.reached(), images, *gap);
    combinePreconditioned(weights);
    const OwnedColumns terms = termsOfProduct();
    sides_.left.isPointwise() ? sides_.left.apply(map, *terms, *terms) : setZero(*terms);
    multiplyInput();
    const PerColumn sizes = norms(comm, *gap, rows_);
    bool close = true;
    for (int c = 0; c < width; ++c) {
      close &= inAllRows(rows_, [&](int row) {
        const double size = std::abs(terms(row, c)) + std::abs(gap(row, c)) +
                            sizes[c] * std::abs(probe(row, c)) + Precision::nearUnderflow();
        gap(row, c) -= image_(row, c);
        return std::abs(gap(row, c)) <= std::sqrt(relative) * size;
      });
    }
    const PerColumn gaps = norms(comm, *gap, rows_);
    const PerColumn rounded = norms(comm, *terms, rows_);
    for (int c = 0; c < width; ++c)
      close = close && gaps[c] <= relative * sizes[c] + 100 * Precision::epsilon * rounded[c];
    return onAllRanks(comm, close);
  }

 private:
  using Numbers = Hessenberg::Numbers;

  // A generation's x, r and latest x, and the copies of the first two.
  static constexpr int vectorsInTail = 5;

  // The product is V `column` + `length` times what the basis has in the next place.
  struct NewVector {
    bool unfinished = false;
    Numbers column;
    double length = 1;
    Numbers overlaps;  // of the newest vector before it

    bool hasDirection() const { return !overlaps.empty() && length != 0; }
  };

  static int longest(const Matrices& matrices) {
    int steps = 0;
    for (const Hessenberg& matrix : matrices) steps = std::max(steps, matrix.steps());
    return steps;
  }

  static Numbers negated(Numbers numbers) {
    for (Wide& number : numbers) number = -number;
    return numbers;
  }

  static Numbers numbersIn(const double* sums, int count) {
    Numbers numbers(count);
    for (int i = 0; i < count; ++i) numbers[i] = Parts::at(sums, i);
    return numbers;
  }

  bool hasNewest(const Hessenberg& matrix) const {
    return !matrix.isExhausted() && matrix.steps() < cycle.length;
  }

  // Where the step that the matrix is about to take leaves its vector.
  const Columns& placeOfNext(const Hessenberg& matrix) const {
    return matrix.steps() + 1 < cycle.length ? basis_[matrix.steps() + 1] : *image_;
  }

  std::vector<Numbers> probes(const Matrices& matrices, bool withNewest) const {
    std::vector<Numbers> all;
    for (const Hessenberg& matrix : matrices) {
      Numbers& weights = all.emplace_back(matrix.steps());
      if (withNewest && hasNewest(matrix)) weights.push_back(0);
      for (std::size_t i = 0; i < weights.size(); ++i)
        weights[i] = (1 + unitNoise(i)) * (scramble(i) % 2 == 0 ? 0.5 : -0.5);
      if (!withNewest && !hasNewest(matrix) && !weights.empty()) weights.back() = 0;
    }
    return all;
  }

  // One round of Gram–Schmidt: two passes and one reduction. The new length follows from
  // Pythagoras. Where much cancels, neither it nor the orthogonality has enough digits, and the
  // vector stays unfinished.
  std::optional<StopReason> orthogonalise(const Matrices& matrices, std::vector<NewVector>& vectors,
                                          const FirstSum* firstSum) {
    const auto source = [&](int c) -> const Columns& {
      return firstSum != nullptr ? *image_ : placeOfNext(matrices[c]);
    };
    const int most = Parts::count * (longest(matrices) + 1);
    const int count = 2 * most + 1;
    PerColumn sums = sweeps_.fuse("ESR::project", count, [&](Piece piece, double* sum) {
      const int c = piece.column;
      if (!vectors[c].unfinished) return;
      sum[0] += piece.dot(source(c), source(c));
      addDotsWithBasis(piece, basis_.reached(), matrices[c].steps() + 1, source(c), sum + 1,
                       sum + 1 + most);
    });
    if (firstSum == nullptr) sumOverRanks(comm, sums);
    if (firstSum != nullptr && !(*firstSum)(sums)) return StopReason::StopRequested;

    std::vector<Numbers> weights(width);
    PerColumn divisors(width);
    for (int c = 0; c < width; ++c) {
      NewVector& vector = vectors[c];
      if (!vector.unfinished) continue;
      const double* sum = &sums[count * c];
      const auto known = static_cast<int>(vector.column.size());
      vector.overlaps = numbersIn(sum + 1 + most, known);
      Numbers coefficients(known);
      if (sum[0] > Precision::nearUnderflow() && std::isfinite(sum[0])) {
        const Numbers dots = numbersIn(sum + 1, known);
        coefficients = matrices[c].project(dots, vector.overlaps);
        const double rest =
            sum[0] - std::inner_product(coefficients.begin(), coefficients.end(), dots.begin(), 0.0,
                                        std::plus<>(),
                                        [](Wide a, Wide b) { return Kernels::realTerm(a, b); });
        vector.unfinished = rest < 1e-4 * sum[0];
        divisors[c] = std::sqrt(vector.unfinished ? sum[0] : rest);
      } else {  // This round only brings it into range.
        divisors[c] = norms(comm, someColumns(source(c), c, 1), rows_).front();
        vector.unfinished = divisors[c] != 0;
      }
      if (!std::isfinite(divisors[c])) return StopReason::NotANumber;
      for (int i = 0; i < known; ++i) vector.column[i] += vector.length * coefficients[i];
      vector.length *= divisors[c];
      weights[c] = negated(std::move(coefficients));
    }
    sweeps_.fuse("ESR::subtract", 0, [&](Piece piece, double* /*sums*/) {
      const int c = piece.column;
      addCombination(piece, basis_.reached(), weights[c], divisors[c] != 0 ? 1 / divisors[c] : 0,
                     source(c), placeOfNext(matrices[c]));
    });
    return std::nullopt;
  }

  // image = L A M v, for the given vector of each column.
  void multiply(const std::vector<int>& indices) {
    if (!std::exchange(inputIsFirst_, false)) precondition(indices);
    for (int c = 0; flexible_ && c < width; ++c) {
      copyRows(someColumns(*input_, c, 1), someColumns(preconditioned_.reach(indices[c]), c, 1),
               rows_);
    }
    multiplyInput();
  }

  // input = M v, likewise.
  void precondition(const std::vector<int>& indices) {
    const bool pointwise = sides_.right.isPointwise();
    if (!pointwise && width == 1) return applyRight(basis_[indices.front()]);
    sweeps_.fuse("ESR::gather", 0, [&](Piece piece, double* /*sums*/) {
      piece.multiplyByDiagonal(pointwise ? *input_ : *image_, sides_.right.factors(),
                               basis_[indices[piece.column]]);
    });
    if (!pointwise) applyRight(*image_);
  }

  // input = M vectors
  void applyRight(const Columns& vectors) {
    inputIsFirst_ = false;
    if (width == 1 || sides_.right.isPointwise()) {
      return sides_.right.apply(map, vectors, width == 1 ? partOf(*input_, 0, rows_, 1) : *input_);
    }
    sides_.right.apply(map, vectors, spare());
    copyRows(spare(), *input_, rows_);
  }

  // |A| |input|, with the floor of RowScales.
  OwnedColumns termsOfProduct() {
    const OwnedColumns input(rows_, width);
    copyRows(*input_, *input, rows_);
    setZero(*image_);
    return RowScales(product, comm).ofProduct(*input, *image_, 1);
  }

  // image = L A input
  void multiplyInput() {
    const bool left = sides_.left.kind != PreconditionerKind::Identity;
    product.multiply(*input_, left ? spare() : *image_);
    if (left) sides_.left.apply(map, spare(), *image_);
  }

  void combine(const std::vector<Columns>& vectors, const std::vector<Numbers>& weights,
               const Columns& result) const {
    sweeps_.fuse("ESR::combine", 0, [&](Piece piece, double* /*sums*/) {
      piece.forEachRow(Kernels::SetToZero<Scalar>{piece.write(result)});
      addCombination(piece, vectors, weights[piece.column], 1.0, result, result);
    });
  }

  // input = M V weights
  void combinePreconditioned(const std::vector<Numbers>& weights) {
    inputIsFirst_ = false;
    if (flexible_) return combine(preconditioned_.reached(), weights, *input_);
    combine(basis_.reached(), weights, *image_);
    applyRight(*image_);
  }

  Columns spare() { return spare_.reach(0); }

  int rows_;
  Sweeps sweeps_;
  PreconditionerSides sides_;
  bool flexible_;
  // The next cycle reaches v₁ before it has given up this one.
  BasisVectors basis_{rows_, width, cycle.length, std::max(2, cycle.length - vectorsInTail)};
  BasisVectors preconditioned_{rows_, width, cycle.length};  // M V, for an M that may change
  BasisVectors spare_{rows_, width, 1};
  OwnedColumns input_;
  OwnedColumns image_;
  bool inputIsFirst_ = false;  // it is M v₀
};

}  // namespace ESR::ESR_INSTANCE
