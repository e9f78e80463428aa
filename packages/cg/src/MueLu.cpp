#include "MueLu.hpp"

#ifdef ESR_HAVE_MUELU

#include <MueLu_CreateTpetraPreconditioner.hpp>

namespace ESR {

bool hasMueLu() {
  return true;
}

Teuchos::RCP<const Operator> buildMueLu(Teuchos::ParameterList parameters, const Geometry& geometry,
                                        const Teuchos::RCP<const CrsMatrix>& matrix) {
  parameters.get("verbosity", "none");
  Teuchos::ParameterList& data = parameters.sublist("user data");
  if (!geometry.coordinates.is_null()) data.set("Coordinates", geometry.coordinates);
  if (!geometry.nullSpace.is_null()) data.set("Nullspace", geometry.nullSpace);
  const Teuchos::RCP<Operator> op = Teuchos::rcp_const_cast<CrsMatrix>(matrix);
  return MueLu::CreateTpetraPreconditioner(op, parameters);
}

std::vector<Teuchos::RCP<const Teuchos::Comm<int>>> communicatorsOfLevels(const Operator& op) {
  using Node = Map::node_type;
  using LevelMatrix = Teuchos::RCP<Xpetra::Matrix<Scalar, LocalOrdinal, GlobalOrdinal, Node>>;
  const auto* multigrid =
      dynamic_cast<const MueLu::TpetraOperator<Scalar, LocalOrdinal, GlobalOrdinal, Node>*>(&op);
  std::vector<Teuchos::RCP<const Teuchos::Comm<int>>> comms;
  if (multigrid == nullptr || multigrid->GetHierarchy().is_null()) return comms;
  for (int number = 0; number < multigrid->GetHierarchy()->GetNumLevels(); ++number) {
    MueLu::Level& level = *multigrid->GetHierarchy()->GetLevel(number);
    if (!level.IsAvailable("A")) continue;
    const auto matrix = level.Get<LevelMatrix>("A");
    if (!matrix.is_null()) comms.push_back(matrix->getRowMap()->getComm());
  }
  return comms;
}

}  // namespace ESR

#else

#include "ESR_Errors.hpp"

namespace ESR {

bool hasMueLu() {
  return false;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the other definition changes it.
Teuchos::RCP<const Operator> buildMueLu(Teuchos::ParameterList /*parameters*/,
                                        const Geometry& /*geometry*/,
                                        const Teuchos::RCP<const CrsMatrix>& /*matrix*/) {
  throw InvalidInput("this ESR was built without MueLu");
}

std::vector<Teuchos::RCP<const Teuchos::Comm<int>>> communicatorsOfLevels(const Operator& /*op*/) {
  return {};
}

}  // namespace ESR

#endif
