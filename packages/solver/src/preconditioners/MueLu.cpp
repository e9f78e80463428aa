#include "solver/MueLu.hpp"

#if defined(ESR_HAVE_MUELU) && defined(ESR_COMPILE_FOR_DOUBLE)

#include <MueLu_CreateTpetraPreconditioner.hpp>
#include <MueLu_MasterList.hpp>
#if defined(HAVE_MUELU_STRATIMIKOS) && defined(HAVE_MUELU_THYRA)
#include <MueLu_XpetraOperator.hpp>
#include <Thyra_XpetraLinearOp.hpp>
#endif

#include "ESR_Errors.hpp"
#include "ForeignList.hpp"
#include "linalg/Compatibility.hpp"

namespace ESR::ESR_INSTANCE {
namespace {

using Node = Map::node_type;
using MueLuOperator = MueLu::TpetraOperator<Scalar, LocalOrdinal, GlobalOrdinal, Node>;
using MueLuHierarchy = MueLu::Hierarchy<Scalar, LocalOrdinal, GlobalOrdinal, Node>;
using LevelOperator = Teuchos::RCP<Xpetra::Operator<Scalar, LocalOrdinal, GlobalOrdinal, Node>>;
using LevelMatrix = Xpetra::CrsMatrixWrap<Scalar, LocalOrdinal, GlobalOrdinal, Node>;
using LevelVectors = Teuchos::RCP<Xpetra::MultiVector<Scalar, LocalOrdinal, GlobalOrdinal, Node>>;
using WrappedMatrix = Xpetra::TpetraCrsMatrix<Scalar, LocalOrdinal, GlobalOrdinal, Node>;
using WrappedVectors = Xpetra::TpetraMultiVector<Scalar, LocalOrdinal, GlobalOrdinal, Node>;
using Factories = Teuchos::RCP<const MueLu::FactoryManagerBase>;

// No ESR::Error, since the other ranks may know nothing of it.
template <class Call>
auto namingMueLu(const char* what, const char* advice, const Call& call) try {
  return call();
} catch (const ProcessFailure&) {
  throw;
} catch (const std::exception& error) {
  throw std::runtime_error(std::string("the preconditioner MueLu ") + what + ": " +
                           briefCause(error) + advice);
}

// MueLu's own apply() prints each exception with its trace, on every rank. It is also where a
// singular coarse matrix first shows.
class QuietCycle final : public MueLuOperator {
 public:
  explicit QuietCycle(const Teuchos::RCP<MueLuHierarchy>& hierarchy) : MueLuOperator(hierarchy) {}

  void apply(const MultiVector& x, MultiVector& y, Teuchos::ETransp mode, Scalar alpha,
             Scalar beta) const override {
    if (mode != Teuchos::NO_TRANS) return MueLuOperator::apply(x, y, mode, alpha, beta);
    const WrappedVectors in(Teuchos::rcpFromRef(const_cast<MultiVector&>(x)));
    WrappedVectors out(Teuchos::rcpFromRef(y));
    namingMueLu("failed",
                ". If its coarsest matrix is singular, choose another \"coarse: type\" or another "
                "preconditioner",
                [&] { GetHierarchy()->Iterate(in, out, 1, true); });
  }
};

MueLuHierarchy* hierarchyIn(const Operator& op) {
  const auto* multigrid = dynamic_cast<const MueLuOperator*>(&op);
  return multigrid != nullptr ? multigrid->GetHierarchy().get() : nullptr;
}

// Only a subclass can see what a level was built with.
struct HierarchyWithFactories : MueLuHierarchy {
  static Factories of(const MueLuHierarchy& hierarchy, int level) {
    return (hierarchy.*&HierarchyWithFactories::GetLevelManager)(level);
  }
};

// Whatever else the application has put on a level stays on the old communicator.
bool hasOtherDataOfTheUser(MueLu::Level& level) {
  const auto isTheUsers = [&](const char* name) {
    return level.IsKept(name, MueLu::NoFactory::get(), MueLu::UserData) && level.IsAvailable(name);
  };
  const auto names = {"P",
                      "R",
                      "K",
                      "M",
                      "Mdiag",
                      "PreSmoother",
                      "PostSmoother",
                      "Material",
                      "BlockNumber",
                      "DofPresent",
                      "Node Comm",
                      "lNodesPerDim",
                      "DualNodeID2PrimalNodeID",
                      "pcoarsen: element to node map"};
  return std::any_of(names.begin(), names.end(), isTheUsers) ||
         (level.GetLevelID() > 0 && isTheUsers("A"));
}

// Returns false if they are there, but of no use.
bool readVectors(MueLu::Level& level, const char* name, int rows,
                 Teuchos::RCP<MultiVector>& into) try {
  if (!level.IsAvailable(name)) return true;
  const auto vectors = Teuchos::rcp_dynamic_cast<WrappedVectors>(level.Get<LevelVectors>(name));
  if (vectors.is_null() || static_cast<int>(vectors->getLocalLength()) != rows) return false;
  into = vectors->getTpetra_MultiVector();
  return true;
} catch (const std::exception&) {
  return false;  // They have another type.
}

void emptyLevels(MueLuHierarchy& hierarchy) {
  hierarchy.DeleteLevelMultiVectors();
  for (int number = 0; number < hierarchy.GetNumLevels(); ++number) {
    const auto level = Teuchos::rcp(new MueLu::Level);
    level->SetLevelID(number);
    level->setlib(Xpetra::UseTpetra);
    if (number > 0) level->SetPreviousLevel(hierarchy.GetLevel(number - 1));
    hierarchy.GetLevel(number) = level;
  }
  hierarchy.ResetDescription();
}

}  // namespace

bool hasMueLu() {
  return true;
}

Teuchos::RCP<const Operator> buildMueLu(Teuchos::ParameterList parameters, const Geometry& geometry,
                                        const Teuchos::RCP<const CrsMatrix>& matrix) {
  parameters.get("verbosity", "none");
  // MueLu sets this itself, but only after it has listed all its names beside an unknown one.
  if (parameters.get<std::string>("verbosity") == "none")
    MueLu::VerboseObject::SetDefaultVerbLevel(MueLu::None);
  widenIntegers(parameters, *MueLu::MasterList::List());
  Teuchos::ParameterList& data = parameters.sublist("user data");
  if (!geometry.coordinates.is_null()) data.set("Coordinates", geometry.coordinates);
  if (!geometry.nullSpace.is_null()) data.set("Nullspace", geometry.nullSpace);
  const Teuchos::RCP<Operator> op = Teuchos::rcp_const_cast<CrsMatrix>(matrix);
  const auto built = namingMueLu("cannot be built", "",
                                 [&] { return MueLu::CreateTpetraPreconditioner(op, parameters); });
  if (built->GetHierarchy().is_null()) return built;
  return Teuchos::rcp(new QuietCycle(built->GetHierarchy()));
}

std::optional<Hierarchy> hierarchyOf(const Operator& op) {
  MueLuHierarchy* hierarchy = hierarchyIn(op);
  if (hierarchy == nullptr) return std::nullopt;
  Hierarchy found;
  found.levels = hierarchy->GetNumLevels();
  MueLu::Level& finest = *hierarchy->GetLevel(0);
  if (!finest.IsAvailable("A")) return found;
  const auto matrix = Teuchos::rcp_dynamic_cast<LevelMatrix>(finest.Get<LevelOperator>("A"));
  using Points = Xpetra::TpetraCrsMatrix<Scalar, LocalOrdinal, GlobalOrdinal, Node>;
  if (matrix.is_null() || Teuchos::rcp_dynamic_cast<Points>(matrix->getCrsMatrix()).is_null())
    return found;
  found.rowsPerNode = matrix->GetFixedBlockSize();
  const int rows = localRows(*op.getDomainMap());
  found.canBeRebuilt =
      readVectors(finest, "Coordinates", rows / found.rowsPerNode, found.geometry.coordinates) &&
      readVectors(finest, "Nullspace", rows, found.geometry.nullSpace);
  // Factories that the hierarchy does not own may be gone.
  for (int level = 0; level < found.levels && found.canBeRebuilt; ++level) {
    found.canBeRebuilt = !hasOtherDataOfTheUser(*hierarchy->GetLevel(level)) &&
                         !hierarchy->GetLevel(0)->GetComm().is_null() &&
                         HierarchyWithFactories::of(*hierarchy, level).has_ownership();
  }
  return found;
}

void rebuildMueLu(const Operator& op, LevelCounts levels, int rowsPerNode, const Geometry& geometry,
                  const Teuchos::RCP<const CrsMatrix>& matrix) {
  MueLuHierarchy& hierarchy = *hierarchyIn(op);
  const auto factoriesOf = [&](int level) -> Factories {
    if (level < 0 || level == levels.most) return Teuchos::null;
    return HierarchyWithFactories::of(hierarchy, std::min(level, levels.fewest - 1));
  };
  emptyLevels(hierarchy);
  MueLu::Level& finest = *hierarchy.GetLevel(0);
  const Teuchos::RCP<Xpetra::CrsMatrix<Scalar, LocalOrdinal, GlobalOrdinal, Node>> rows(
      new WrappedMatrix(Teuchos::rcp_const_cast<CrsMatrix>(matrix)));
  const Teuchos::RCP<Xpetra::Matrix<Scalar, LocalOrdinal, GlobalOrdinal, Node>> wrapped(
      new LevelMatrix(rows));
  wrapped->SetFixedBlockSize(rowsPerNode);
  finest.Set("A", wrapped);
  for (const auto& [name, vectors] : {std::pair{"Coordinates", geometry.coordinates},
                                      std::pair{"Nullspace", geometry.nullSpace}}) {
    if (!vectors.is_null()) finest.Set(name, LevelVectors(new WrappedVectors(vectors)));
  }
  namingMueLu("cannot be rebuilt", "", [&] {
    int level = 0;
    while (
        !hierarchy.Setup(level, factoriesOf(level - 1), factoriesOf(level), factoriesOf(level + 1)))
      ++level;
  });
}

Teuchos::RCP<const Operator> mueLuInside(
    [[maybe_unused]] const Teuchos::Describable& thyraOperator) {
#if defined(HAVE_MUELU_STRATIMIKOS) && defined(HAVE_MUELU_THYRA)
  using Wrapper = Thyra::XpetraLinearOp<Scalar, LocalOrdinal, GlobalOrdinal, Node>;
  using Cycle = MueLu::XpetraOperator<Scalar, LocalOrdinal, GlobalOrdinal, Node>;
  if (const auto* wrapper = dynamic_cast<const Wrapper*>(&thyraOperator)) {
    const auto* cycle = dynamic_cast<const Cycle*>(wrapper->getConstXpetraOperator().get());
    if (cycle != nullptr && cycle->GetHierarchy()->lib() == Xpetra::UseTpetra)
      return Teuchos::rcp(new QuietCycle(cycle->GetHierarchy()));
  }
#endif
  return Teuchos::null;
}

std::vector<Teuchos::RCP<const Teuchos::Comm<int>>> communicatorsOfLevels(const Operator& op) {
  MueLuHierarchy* hierarchy = hierarchyIn(op);
  std::vector<Teuchos::RCP<const Teuchos::Comm<int>>> comms;
  for (int number = 0; hierarchy != nullptr && number < hierarchy->GetNumLevels(); ++number) {
    MueLu::Level& level = *hierarchy->GetLevel(number);
    if (!level.IsAvailable("A")) continue;
    // On the ranks that a repartitioned level has left, it is null and no matrix.
    const auto matrix = level.Get<LevelOperator>("A");
    if (!matrix.is_null() && !matrix->getDomainMap().is_null())
      comms.push_back(matrix->getDomainMap()->getComm());
  }
  return comms;
}

}  // namespace ESR::ESR_INSTANCE

#else

#include "ESR_Errors.hpp"

namespace ESR::ESR_INSTANCE {

bool hasMueLu() {
  return false;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the other definition changes it.
Teuchos::RCP<const Operator> buildMueLu(Teuchos::ParameterList /*parameters*/,
                                        const Geometry& /*geometry*/,
                                        const Teuchos::RCP<const CrsMatrix>& /*matrix*/) {
  throw InvalidInput("this ESR was built without MueLu");
}

std::optional<Hierarchy> hierarchyOf(const Operator& /*op*/) {
  return std::nullopt;
}

void rebuildMueLu(const Operator& /*op*/, LevelCounts /*levels*/, int /*rowsPerNode*/,
                  const Geometry& /*geometry*/, const Teuchos::RCP<const CrsMatrix>& /*matrix*/) {
  throw InvalidInput("this ESR was built without MueLu");
}

Teuchos::RCP<const Operator> mueLuInside(const Teuchos::Describable& /*thyraOperator*/) {
  return Teuchos::null;
}

std::vector<Teuchos::RCP<const Teuchos::Comm<int>>> communicatorsOfLevels(const Operator& /*op*/) {
  return {};
}

}  // namespace ESR::ESR_INSTANCE

#endif
