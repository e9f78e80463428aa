#include "Ifpack2.hpp"

#include <Ifpack2_Chebyshev.hpp>
#include <Ifpack2_Details_CanChangeMatrix.hpp>
#include <Ifpack2_Diagonal.hpp>
#include <Ifpack2_Factory.hpp>
#include <Ifpack2_Relaxation.hpp>
#include <Teuchos_XMLParameterListCoreHelpers.hpp>
#include <sstream>

#include "ESR_Errors.hpp"
#include "comm/src/Collectives.hpp"
#include "tpetra/src/Matrices.hpp"
#include "tpetra/src/Views.hpp"

namespace ESR {
namespace {

using RowMatrix = Tpetra::RowMatrix<Scalar>;
using Ifpack2Object = Ifpack2::Preconditioner<Scalar>;
using Changeable = Ifpack2::Details::CanChangeMatrix<RowMatrix>;

void setUp(Ifpack2Object& preconditioner, MPI_Comm comm) {
  failTogether(comm, [&] { preconditioner.initialize(); });
  failTogether(comm, [&] { preconditioner.compute(); });
}

}  // namespace

Teuchos::RCP<const Operator> buildIfpack2(const Ifpack2Spec& spec,
                                          const Teuchos::RCP<const CrsMatrix>& matrix,
                                          MPI_Comm comm) {
  if (spec.type.empty()) return Teuchos::null;
  Teuchos::RCP<Ifpack2Object> preconditioner;
  try {
    failTogether(comm, [&] {
      preconditioner = Ifpack2::Factory::create<RowMatrix>(spec.type, matrix);
      // Ifpack2 writes its defaults into the list that it is given.
      preconditioner->setParameters(Teuchos::ParameterList(spec.parameters));
    });
    setUp(*preconditioner, comm);
  } catch (const InvalidInput& error) {
    throw InvalidInput("ESR: Ifpack2 cannot build \"" + spec.type + "\": " + error.what());
  }
  return preconditioner;
}

void shareSpec(Ifpack2Spec& spec, MPI_Comm comm, int root, bool lack) {
  std::ostringstream xml;
  if (rankIn(comm) == root) Teuchos::writeParameterListToXmlOStream(spec.parameters, xml);
  const auto told = broadcast(comm, root, std::vector{spec.type, xml.str()});
  if (!lack) return;
  // Its own list, if it reads the same, also has the objects that XML cannot carry.
  Teuchos::writeParameterListToXmlOStream(spec.parameters, xml);
  if (told != std::vector{spec.type, xml.str()})
    spec = {told[0], *Teuchos::getParametersFromXmlString(told[1])};
}

void validate(const Ifpack2Spec& spec) {
  GlobalRows rows;
  std::vector<GlobalOrdinal> ids;
  constexpr int size = 60;  // divisible by the usual block sizes
  for (int row = 0; row < size; ++row) {
    ids.push_back(row);
    rows.add(row, 1);
    rows.endRow();
  }
  const auto map = makeMap(ids, 0, asTeuchos(borrowComm(MPI_COMM_SELF)));
  buildIfpack2(spec, assemble(map, rows), MPI_COMM_SELF);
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

double chebyshevEigenvalue(const Operator& op) {
  const auto* chebyshev = dynamic_cast<const Ifpack2::Chebyshev<RowMatrix>*>(&op);
  return chebyshev != nullptr ? chebyshev->getLambdaMaxForApply() : 0;
}

bool canChangeMatrix(const Operator& op) {
  return dynamic_cast<const Changeable*>(&op) != nullptr &&
         dynamic_cast<const Ifpack2Object*>(&op) != nullptr;
}

void changeMatrix(const Operator& op, const Teuchos::RCP<const CrsMatrix>& matrix, MPI_Comm comm) {
  // Belos holds it as const, but on its revoked communicator it is of no use to anyone.
  auto& object = const_cast<Operator&>(op);
  dynamic_cast<Changeable&>(object).setMatrix(matrix);
  setUp(dynamic_cast<Ifpack2Object&>(object), comm);
}

}  // namespace ESR
