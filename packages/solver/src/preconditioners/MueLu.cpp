#include "solver/MueLu.hpp"

#ifdef ESR_HAVE_MUELU

#include <MueLu_CreateTpetraPreconditioner.hpp>
#include <MueLu_MasterList.hpp>

#include "ESR_Errors.hpp"
#include "ForeignList.hpp"

namespace ESR {
namespace {

using Node = Map::node_type;
using MueLuOperator = MueLu::TpetraOperator<Scalar, LocalOrdinal, GlobalOrdinal, Node>;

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
  explicit QuietCycle(const MueLuOperator& op) : MueLuOperator(op.GetHierarchy()) {}

  void apply(const MultiVector& x, MultiVector& y, Teuchos::ETransp mode, Scalar alpha,
             Scalar beta) const override {
    using Wrapped = Xpetra::TpetraMultiVector<Scalar, LocalOrdinal, GlobalOrdinal, Node>;
    if (mode != Teuchos::NO_TRANS) return MueLuOperator::apply(x, y, mode, alpha, beta);
    const Wrapped in(Teuchos::rcpFromRef(const_cast<MultiVector&>(x)));
    Wrapped out(Teuchos::rcpFromRef(y));
    namingMueLu("failed",
                ". If its coarsest matrix is singular, choose another \"coarse: type\" or another "
                "preconditioner",
                [&] { GetHierarchy()->Iterate(in, out, 1, true); });
  }
};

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
  return Teuchos::rcp(new QuietCycle(*built));
}

std::vector<Teuchos::RCP<const Teuchos::Comm<int>>> communicatorsOfLevels(const Operator& op) {
  using LevelOperator = Teuchos::RCP<Xpetra::Operator<Scalar, LocalOrdinal, GlobalOrdinal, Node>>;
  const auto* multigrid = dynamic_cast<const MueLuOperator*>(&op);
  std::vector<Teuchos::RCP<const Teuchos::Comm<int>>> comms;
  if (multigrid == nullptr || multigrid->GetHierarchy().is_null()) return comms;
  for (int number = 0; number < multigrid->GetHierarchy()->GetNumLevels(); ++number) {
    MueLu::Level& level = *multigrid->GetHierarchy()->GetLevel(number);
    if (!level.IsAvailable("A")) continue;
    // On the ranks that a repartitioned level has left, it is null and no matrix.
    const auto matrix = level.Get<LevelOperator>("A");
    if (!matrix.is_null() && !matrix->getDomainMap().is_null())
      comms.push_back(matrix->getDomainMap()->getComm());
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
