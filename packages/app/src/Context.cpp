#include "ESR_Context.hpp"

#include "app/ContextState.hpp"

namespace ESR {

template <class SC, class LO, class GO, class NO>
class BasicContext<SC, LO, GO, NO>::Impl : public ESR_INSTANCE::ContextState {
 public:
  using ContextState::ContextState;

  template <class Kept>
  void keep(const std::string& name, Kept&& kept) {
    dataBeforeRun().add(name, ESR_INSTANCE::variableFor(std::forward<Kept>(kept)));
  }
};

template <class SC, class LO, class GO, class NO>
BasicContext<SC, LO, GO, NO>::BasicContext(MPI_Comm parent,
                                           const Teuchos::ParameterList& resilience)
    : impl_(std::make_unique<Impl>(parent, resilience)) {}

template <class SC, class LO, class GO, class NO>
BasicContext<SC, LO, GO, NO>::~BasicContext() = default;

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::keep(
    const std::string& name, Teuchos::RCP<Tpetra::MultiVector<SC, LO, GO, NO>>& vectors) {
  impl_->keep(name, vectors);
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::keep(const std::string& name,
                                        Teuchos::RCP<Tpetra::Vector<SC, LO, GO, NO>>& vector) {
  impl_->keep(name, vector);
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::keep(const std::string& name,
                                        Teuchos::RCP<Tpetra::CrsMatrix<SC, LO, GO, NO>>& matrix) {
  impl_->keep(name, matrix);
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::keep(const std::string& name,
                                        Teuchos::RCP<Tpetra::CrsGraph<LO, GO, NO>>& graph) {
  impl_->keep(name, graph);
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::keep(const std::string& name,
                                        Teuchos::RCP<const Tpetra::CrsGraph<LO, GO, NO>>& graph) {
  impl_->keep(name, graph);
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::keep(const std::string& name,
                                        Teuchos::RCP<Tpetra::Map<LO, GO, NO>>& map) {
  impl_->keep(name, map);
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::keep(const std::string& name,
                                        Teuchos::RCP<const Tpetra::Map<LO, GO, NO>>& map) {
  impl_->keep(name, map);
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::keep(
    const std::string& name, Teuchos::RCP<Tpetra::BlockMultiVector<SC, LO, GO, NO>>& vectors) {
  impl_->keep(name, vectors);
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::keep(const std::string& name,
                                        Teuchos::RCP<Tpetra::BlockVector<SC, LO, GO, NO>>& vector) {
  impl_->keep(name, vector);
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::keepBytes(const std::string& name, ByteAccess access) {
  impl_->keep(name, std::move(access));
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::keepRows(const std::string& name, Details::RowAccess access) {
  impl_->keep(name, std::move(access));
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::tie(const std::string& references, const std::string& target) {
  impl_->dataBeforeRun().tie(references, target);
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::chooseOwners(const std::string& name, OwnerChoice choice) {
  impl_->dataBeforeRun().chooseOwners(name, std::move(choice));
}

template <class SC, class LO, class GO, class NO>
bool BasicContext<SC, LO, GO, NO>::run(const std::function<void()>& application) {
  return impl_->run(application);
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::commit() {
  impl_->commit();
}

template <class SC, class LO, class GO, class NO>
bool BasicContext<SC, LO, GO, NO>::restore() {
  return impl_->restore();
}

template <class SC, class LO, class GO, class NO>
bool BasicContext<SC, LO, GO, NO>::changed() {
  return impl_->changed();
}

template <class SC, class LO, class GO, class NO>
bool BasicContext<SC, LO, GO, NO>::joinedSolve() {
  return impl_->joinedSolve();
}

template <class SC, class LO, class GO, class NO>
Teuchos::RCP<const Teuchos::Comm<int>> BasicContext<SC, LO, GO, NO>::comm() const {
  return impl_->comm();
}

template <class SC, class LO, class GO, class NO>
void BasicContext<SC, LO, GO, NO>::requestStop() noexcept {
  impl_->requestStop();
}

template <class SC, class LO, class GO, class NO>
bool BasicContext<SC, LO, GO, NO>::stopRequested() {
  return impl_->stopRequested();
}

template <class SC, class LO, class GO, class NO>
Job& BasicContext<SC, LO, GO, NO>::job() {
  return impl_->job();
}

template class BasicContext<ESR_SCALAR>;

Teuchos::RCP<ESR_INSTANCE::ContextState> ESR_INSTANCE::stateOf(
    const Teuchos::RCP<BasicContext<Scalar>>& context) {
  if (context.is_null()) return Teuchos::null;
  return Teuchos::rcpWithEmbeddedObj<ContextState>(&Details::Access::implOf(*context), context,
                                                   false);
}

}  // namespace ESR
