// What is known of the preconditioner P. That decides which kernels run and what must be saved.
#pragma once

#include <optional>

#include "linalg/Instance.hpp"
#include "linalg/OperatorProduct.hpp"
#include "solver/Settings.hpp"

namespace ESR::ESR_INSTANCE {

class FusedChebyshev;
struct PreconditionerSides;

struct Preconditioner {
  PreconditionerKind kind = PreconditionerKind::Identity;
  std::shared_ptr<const OwnedColumns> diagonal;  // Diagonal
  Teuchos::RCP<const CrsMatrix> matrix;          // Matrix
  Teuchos::RCP<const Operator> op;               // Matrix and General
  // What it was built from besides A, such as the null space of multigrid. May be null.
  std::shared_ptr<const OwnedColumns> rowData = nullptr;
  // Applies `op` faster, while the System that it belongs to lives. May be null.
  std::shared_ptr<FusedChebyshev> fused = nullptr;

  // Collective. `op` may be null.
  static Preconditioner of(const Teuchos::RCP<const Operator>& op,
                           const Teuchos::RCP<const Map>& map, MPI_Comm comm);
  // Collective. What Ifpack2's default relaxation would be, in a fifth of the time. Nothing for a
  // matrix with an unusual column map, or a diagonal that needs Ifpack2's rules.
  static std::optional<Preconditioner> jacobi(const CrsMatrix& matrix, MPI_Comm comm);
  static Preconditioner ofDiagonal(OwnedColumns diagonal);

  // Whether each row is multiplied by itself alone, and by what: null stands for ones. Those
  // are for sweeps, and may be on a device.
  bool isPointwise() const { return op.is_null(); }
  const Scalar* factors() const { return diagonal ? Piece{}.read(**diagonal) : nullptr; }
  // The products with A that an application makes through ESR.
  int products() const;
  // Collective. Both have exactly the map's rows.
  void apply(const Teuchos::RCP<const Map>& map, const Columns& in, const Columns& out) const;
  // The same, with all parts of `work`. Only `after` may add to the sums, which are this rank's.
  PerColumn applyWithin(const Teuchos::RCP<const Map>& map, const Columns& in, const Columns& out,
                        const SweepWork& work) const;

  // For a method that tells them apart. One that is not split is all on the given side.
  PreconditionerSides sides(bool onTheLeft) const;

  // Null for the identity. Does not communicate.
  Teuchos::RCP<const Operator> asOperator(const Teuchos::RCP<const Map>& map) const;
};

struct PreconditionerSides {
  Preconditioner left;
  Preconditioner right;
};

// Applies one and then the other, as Belos' CG does.
Teuchos::RCP<const Operator> splitPreconditioner(const Teuchos::RCP<const Operator>& left,
                                                 const Teuchos::RCP<const Operator>& right);

}  // namespace ESR::ESR_INSTANCE
