#include "DrawnProblem.hpp"

#include <Teuchos_CommHelpers.hpp>

#include "comm/Hash.hpp"
#include "linalg/Matrices.hpp"
#include "linalg/Views.hpp"
#include "solver/Ifpack2.hpp"

namespace ESR::Test {
namespace {

constexpr int longestRow = 5;

struct PlainSubclass final : CrsMatrix {
  using CrsMatrix::CrsMatrix;
};

struct DoublingMatrix final : CrsMatrix {
  using CrsMatrix::CrsMatrix;
  void apply(const MultiVector& x, MultiVector& y, Teuchos::ETransp mode, Scalar alpha,
             Scalar beta) const override {
    CrsMatrix::apply(x, y, mode, 2 * alpha, beta);
  }
};

struct DoublingProblem final : LinearProblem {
  using LinearProblem::LinearProblem;
  void applyOp(const MultiVector& x, MultiVector& y) const override {
    getOperator()->apply(x, y, Teuchos::NO_TRANS, 2, 0);
  }
  void computeCurrResVec(MultiVector* r, const MultiVector* x,
                         const MultiVector* b) const override {
    applyOp(*x, *r);
    r->update(1, *b, -1);
  }
};

struct WithoutEntries final : Operator {
  explicit WithoutEntries(Teuchos::RCP<const Operator> given) : op(std::move(given)) {}
  Teuchos::RCP<const Map> getDomainMap() const override { return op->getDomainMap(); }
  Teuchos::RCP<const Map> getRangeMap() const override { return op->getRangeMap(); }
  void apply(const MultiVector& x, MultiVector& y, Teuchos::ETransp mode, Scalar alpha,
             Scalar beta) const override {
    op->apply(x, y, mode, alpha, beta);
  }
  Teuchos::RCP<const Operator> op;
};

}  // namespace

DrawnProblem::DrawnProblem(const DrawnSystem& drawn, Chance& chance, bool mustSurvive)
    : system(drawn),
      rows(static_cast<Rows>(chance.below(mustSurvive ? 4 : 5))),
      kind(static_cast<Kind>(chance.oneIn(2) ? 0 : chance.below(5))),
      preconditioning(static_cast<Preconditioning>(chance.below(6))),
      fromTheRight(chance.oneIn(4)),
      guess(static_cast<Guess>(chance.oneIn(2) ? 0 : chance.below(mustSurvive ? 3 : 4))),
      idStride(rows == Rows::Replicated ? 1 : chance.among({1, 1, 3})),
      shuffle(chance.below(1000)) {
  // These do not converge in stock Belos either.
  const bool needsEvenRows =
      preconditioning == Preconditioning::None || preconditioning == Preconditioning::Chebyshev;
  const bool needsPivots =
      preconditioning == Preconditioning::Ilu && (system.singular || system.indefinite);
  const bool needsEntries = preconditioning == Preconditioning::ListedJacobi &&
                            (!usesEntries() || rows == Rows::OtherRowMap);
  // Ifpack2 13.2's Chebyshev throws when stock Belos drops a column that has converged.
  const bool beyondChebyshev = preconditioning == Preconditioning::Chebyshev &&
                               (system.sign < 0 || system.width() > 1 || system.indefinite);
  if ((needsEvenRows && !system.isEvenlyScaled()) || needsPivots || beyondChebyshev || needsEntries)
    preconditioning = Preconditioning::Jacobi;
  if (preconditioning == Preconditioning::ListedJacobi) fromTheRight = isGmres(system.twin);
  fitToMethod();
}

void DrawnProblem::fitToMethod() {
  const Twin twin = system.twin;
  const bool listed = preconditioning == Preconditioning::ListedJacobi;
  const bool unpreconditioned = preconditioning == Preconditioning::None;
  if ((twin == Twin::BiCGStab && listed) || (twin == Twin::FixedPoint && unpreconditioned) ||
      (twin == Twin::Minres && preconditioning == Preconditioning::Matrix && system.indefinite))
    preconditioning = Preconditioning::Jacobi;
  if (twin == Twin::BiCGStab || twin == Twin::FlexibleGmres) fromTheRight = true;
  // Stock MINRES divides by the first residual.
  if (twin == Twin::Minres && guess == Guess::Exact) guess = Guess::Random;
  // Their twins form residuals without applyOp().
  if ((isGmres(twin) || twin == Twin::Minres) && kind == Kind::ProblemsOwnApply)
    kind = Kind::OwnApply;
}

Teuchos::RCP<const Map> DrawnProblem::mapOf(Rows layout, const Comm& comm) const {
  const int points = system.points();
  if (layout == Rows::Replicated)
    return Teuchos::rcp(new Map(points, idOf(0), comm, Tpetra::LocallyReplicated));
  const int ranks = comm->getSize();
  const int idle = layout == Rows::FirstRankEmpty ? 1 : 0;
  std::vector<GlobalOrdinal> ids;
  for (int point = 0; point < points; ++point) {
    const int owner = layout == Rows::Scattered
                          ? static_cast<int>(scramble(point * 1000 + shuffle) % ranks)
                          : idle + point * (ranks - idle) / points;
    if (owner == comm->getRank()) ids.push_back(idOf(point));
  }
  return makeMap(ids, idOf(0), comm);
}

Teuchos::RCP<const CrsMatrix> DrawnProblem::filled(
    const Teuchos::RCP<CrsMatrix>& matrix, const Teuchos::RCP<const Map>& domain,
    const std::function<double(int, int)>& entry) const {
  for (const GlobalOrdinal id : globalRowsOf(*matrix->getRowMap())) {
    for (const auto& [point, unused] : system.rows[pointOf(id)]) {
      const GlobalOrdinal column = idOf(point);
      const double value = entry(pointOf(id), point);
      matrix->insertGlobalValues(id, 1, &value, &column);
    }
  }
  matrix->fillComplete(domain, domain);
  return matrix;
}

Teuchos::RCP<const CrsMatrix> DrawnProblem::matrixOn(const Teuchos::RCP<const Map>& rowMap,
                                                     const Teuchos::RCP<const Map>& domain) const {
  return filled(Teuchos::rcp(new CrsMatrix(rowMap, longestRow)), domain,
                [&](int row, int column) { return system.entry(row, column); });
}

Teuchos::RCP<const Operator> DrawnProblem::operatorOn(const Teuchos::RCP<const Map>& rowMap,
                                                      const Teuchos::RCP<const Map>& domain,
                                                      Kind as) const {
  if (as == Kind::Matrix) return matrixOn(rowMap, domain);
  if (as == Kind::MatrixFree) return Teuchos::rcp(new WithoutEntries(matrixOn(rowMap, domain)));
  const auto entry = [&](int row, int column) {
    return system.entry(row, column) / (as == Kind::Subclass ? 1 : 2);
  };
  if (as == Kind::OwnApply)
    return filled(Teuchos::rcp(new DoublingMatrix(rowMap, longestRow)), domain, entry);
  return filled(Teuchos::rcp(new PlainSubclass(rowMap, longestRow)), domain, entry);
}

Teuchos::RCP<const Operator> DrawnProblem::preconditionerOn(
    const Teuchos::RCP<const Map>& map) const {
  if (preconditioning == Preconditioning::None) return Teuchos::null;
  if (preconditioning == Preconditioning::Matrix) {
    // D⁻¹ + D⁻¹ (D − A) D⁻¹ / 2
    return filled(Teuchos::rcp(new CrsMatrix(map, longestRow)), map, [&](int row, int column) {
      const double inverse = 1 / system.entry(row, row);
      return row == column
                 ? inverse
                 : -inverse * system.entry(row, column) / system.entry(column, column) / 2;
    });
  }
  PreconditionerSpec spec = PreconditionerSpec::jacobi();
  if (preconditioning == Preconditioning::Ilu) spec.type = "RILUK";
  if (preconditioning == Preconditioning::Chebyshev) {
    spec.type = "CHEBYSHEV";
    spec.parameters.set("chebyshev: degree", 2).set("chebyshev: max eigenvalue", 2.0);
  }
  return buildIfpack2(spec, matrixOn(map, map), rawComm(*map->getComm()));
}

Teuchos::RCP<MultiVector> DrawnProblem::vectorsOn(
    const Teuchos::RCP<const Map>& map, const std::function<double(int, int)>& entry) const {
  auto vectors = Teuchos::rcp(new MultiVector(map, system.width()));
  for (int row = 0; row < localRows(*map); ++row) {
    for (int c = 0; c < system.width(); ++c)
      vectors->replaceLocalValue(row, c, entry(pointOf(map->getGlobalElement(row)), c));
  }
  return vectors;
}

Teuchos::RCP<MultiVector> DrawnProblem::rhsOn(const Teuchos::RCP<const Map>& map,
                                              double factor) const {
  return vectorsOn(map, [&](int point, int c) { return factor * system.rhs(point, c); });
}

Teuchos::RCP<LinearProblem> DrawnProblem::build(const Comm& comm, bool forStock,
                                                double factor) const {
  const auto map = mapOf(rows, comm);
  const auto op =
      operatorOn(rows == Rows::OtherRowMap ? mapOf(Rows::Scattered, comm) : map, map, kind);
  const auto x = vectorsOn(map, [&](int point, int c) {
    const double size = guess == Guess::Zero ? 0 : guess == Guess::Large ? 1e4 : 1;
    const double value =
        guess == Guess::Exact ? system.solution[c][point] : size * unitNoise(point * 4 + c);
    return factor * value / system.scale[point];
  });
  const auto b = rhsOn(map, factor);
  const auto problem = kind == Kind::ProblemsOwnApply
                           ? Teuchos::RCP<LinearProblem>(new DoublingProblem(op, x, b))
                           : Teuchos::rcp(new LinearProblem(op, x, b));
  if (forStock || preconditioning != Preconditioning::ListedJacobi) {
    fromTheRight ? problem->setRightPrec(preconditionerOn(map))
                 : problem->setLeftPrec(preconditionerOn(map));
  }
  problem->setProblem();
  if (guess == Guess::Exact) problem->applyOp(*x, *b);
  problem->setProblem();
  return problem;
}

Callbacks DrawnProblem::callbacks(double factor) const {
  Callbacks callbacks;
  callbacks.system = [this, factor](const Teuchos::RCP<const Map>& map) {
    return LinearSystem{matrixOn(map, map), rhsOn(map, factor)};
  };
  callbacks.matrixFree = [this](const Teuchos::RCP<const Map>& map) {
    return MatrixFreeSystem{operatorOn(map, map, kind == Kind::MatrixFree ? kind : Kind::OwnApply),
                            preconditionerOn(map)};
  };
  return callbacks;
}

double DrawnProblem::errorOf(const MultiVector& x, double factor) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (static_cast<int>(x.getGlobalLength()) != system.points()) return infinity;
  double worst = 0;
  for (int c = 0; c < system.width(); ++c) {
    std::array<double, 2> mine{-infinity, -infinity};  // the largest error upwards, and downwards
    const auto values = x.getData(c);
    for (int row = 0; row < values.size(); ++row) {
      const int point = pointOf(x.getMap()->getGlobalElement(row));
      const double error = values[row] / factor * system.scale[point] - system.solution[c][point];
      mine = {std::isnan(error) ? infinity : std::max(mine[0], error), std::max(mine[1], -error)};
    }
    std::array<double, 2> all{};
    Teuchos::reduceAll(*x.getMap()->getComm(), Teuchos::REDUCE_MAX, 2, mine.data(), all.data());
    const auto [low, high] =
        std::minmax_element(system.solution[c].begin(), system.solution[c].end());
    const double error = system.singular ? all[0] + all[1] : std::max(all[0], all[1]);
    worst = std::max(worst, error / std::max(-*low, *high));
  }
  return worst;
}

std::string DrawnProblem::describe() const {
  const auto name = [](auto choice, std::initializer_list<const char*> names) {
    return std::string(", ") + names.begin()[static_cast<int>(choice)];
  };
  return system.describe() +
         name(rows, {"contiguous", "scattered", "an empty rank", "another row map", "replicated"}) +
         name(kind, {"matrix", "subclass", "own apply", "the problem's apply", "matrix-free"}) +
         name(preconditioning, {"none", "listed", "Jacobi", "inverse", "Chebyshev", "ILU"}) +
         (fromTheRight ? " from the right" : "") +
         name(guess, {"zero guess", "random guess", "large guess", "exact guess"});
}

}  // namespace ESR::Test
