#include "solver/Ifpack2.hpp"

#include <Ifpack2_Chebyshev.hpp>
#include <Ifpack2_Details_CanChangeMatrix.hpp>
#include <Ifpack2_Diagonal.hpp>
#include <Ifpack2_Factory.hpp>
#include <Ifpack2_Relaxation.hpp>
#include <cstdlib>

#include "ESR_Errors.hpp"
#include "ForeignList.hpp"
#include "comm/Collectives.hpp"
#include "linalg/Matrices.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

using Ifpack2Object = Ifpack2::Preconditioner<Scalar>;
using Changeable = Ifpack2::Details::CanChangeMatrix<RowMatrix>;

// Ifpack2 takes a double for most of its numbers, but for these only its own scalar.
void convertToScalars(Teuchos::ParameterList& parameters) {
  for (const char* name : {"chebyshev: ratio eigenvalue", "chebyshev: min eigenvalue",
                           "chebyshev: min diagonal value", "relaxation: min diagonal value"}) {
    if (parameters.isType<double>(name))
      parameters.set(name, static_cast<Scalar>(parameters.get<double>(name)));
  }
}

void setUp(Ifpack2Object& preconditioner, MPI_Comm comm) {
  failTogether(comm, [&] { preconditioner.initialize(); });
  failTogether(comm, [&] { preconditioner.compute(); });
}

}  // namespace

Teuchos::RCP<const Operator> buildIfpack2(const PreconditionerSpec& spec,
                                          const Teuchos::RCP<const CrsMatrix>& matrix,
                                          MPI_Comm comm) {
  if (spec.type.empty()) return Teuchos::null;
  Teuchos::RCP<Ifpack2Object> preconditioner;
  try {
    failTogether(comm, [&] {
      preconditioner = Ifpack2::Factory::create<RowMatrix>(spec.type, matrix);
      // Ifpack2 writes its defaults into the list that it is given.
      Teuchos::ParameterList parameters = spec.parameters;
      widenIntegers(parameters);
      convertToScalars(parameters);
      preconditioner->setParameters(parameters);
    });
    setUp(*preconditioner, comm);
  } catch (const InvalidInput& error) {
    throw InvalidInput("ESR: Ifpack2 cannot build \"" + spec.type + "\": " + briefCause(error));
  }
  return preconditioner;
}

Teuchos::RCP<const Operator> jacobiIfDefined(const Teuchos::RCP<const CrsMatrix>& matrix,
                                             MPI_Comm comm) {
  Tpetra::Vector<Scalar> diagonal(matrix->getRowMap());
  matrix->getLocalDiagCopy(diagonal);
  const auto entries = diagonal.getData();
  const bool defined = onAllRanks(comm, std::count(entries.begin(), entries.end(), Scalar{}) == 0);
  return buildIfpack2(defined ? PreconditionerSpec::jacobi() : PreconditionerSpec(), matrix, comm);
}

void validate(const PreconditionerSpec& spec) {
  buildIfpack2(spec, smallIdentity(), MPI_COMM_SELF);
}

bool isPointRelaxation(const Operator& op) {
  return dynamic_cast<const Ifpack2::Relaxation<RowMatrix>*>(&op) != nullptr ||
         dynamic_cast<const Ifpack2::Diagonal<RowMatrix>*>(&op) != nullptr;
}

Teuchos::RCP<const Operator> diagonalOperator(
    const Teuchos::RCP<const Tpetra::Vector<Scalar>>& entries) {
  const auto op = Teuchos::rcp(new Ifpack2::Diagonal<RowMatrix>(entries));
  op->compute();
  return op;
}

// Ifpack2 gives all but the eigenvalue in words only. A recovery checks that the result is the
// same.
ChebyshevPolynomial ChebyshevPolynomial::of(const Operator& op) {
  const auto* chebyshev = dynamic_cast<const Ifpack2::Chebyshev<RowMatrix>*>(&op);
  if (chebyshev == nullptr) return {};
  const std::string text = chebyshev->description();
  const auto numberAfter = [&](const std::string& label) {
    const std::size_t at = text.find(label);
    return at == std::string::npos ? 0 : std::strtod(&text[at + label.size()], nullptr);
  };
  return {static_cast<int>(numberAfter("degree: ")), std::real(chebyshev->getLambdaMaxForApply()),
          numberAfter("alpha: "), numberAfter("boost factor: ")};
}

PreconditionerSpec ChebyshevPolynomial::spec() const {
  PreconditionerSpec spec{"CHEBYSHEV", {}};
  spec.parameters.set("chebyshev: degree", degree)
      .set("chebyshev: max eigenvalue", largestEigenvalue)
      .set("chebyshev: ratio eigenvalue", eigenvalueRatio)
      .set("chebyshev: boost factor", boost);
  return spec;
}

bool canChangeMatrix(const Operator& op) {
  return dynamic_cast<const Changeable*>(&op) != nullptr &&
         dynamic_cast<const Ifpack2Object*>(&op) != nullptr;
}

void changeMatrix(const Operator& op, const Teuchos::RCP<const RowMatrix>& matrix, MPI_Comm comm) {
  // Belos holds it as const, but on its revoked communicator it is of no use to anyone.
  auto& object = const_cast<Operator&>(op);
  dynamic_cast<Changeable&>(object).setMatrix(matrix);
  setUp(dynamic_cast<Ifpack2Object&>(object), comm);
}

}  // namespace ESR::ESR_INSTANCE
