#include "comm/DerivedComms.hpp"

#include "ESR_Job.hpp"
#include "comm/Communicators.hpp"
#include "comm/Ulfm.hpp"

namespace ESR {
namespace {

using Children = std::vector<std::weak_ptr<const MPI_Comm>>;

int childrenKey() {
  static const int key = [] {
    int created = MPI_KEYVAL_INVALID;
    const auto release = [](MPI_Comm, int, void* children, void*) {
      delete static_cast<Children*>(children);
      return MPI_SUCCESS;
    };
    checkMpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &created, nullptr));
    return created;
  }();
  return key;
}

Children* childrenOf(MPI_Comm parent) {
  Children* children = nullptr;
  int found = 0;
  if (parent != MPI_COMM_NULL)
    MPI_Comm_get_attr(parent, childrenKey(), static_cast<void*>(&children), &found);
  return found != 0 ? children : nullptr;
}

// Zoltan2 duplicates a communicator through MPI itself, so that only an attribute can follow. A
// rank that a failure drives out of such code frees the duplicate, on which the others may still
// wait. It is revoked instead, and like all that are revoked it stays.
int onFreeing(MPI_Comm comm, int /*key*/, void* isDuplicate, void* /*extra*/) {
  if (isDuplicate == nullptr || !Ulfm::enabled()) return MPI_SUCCESS;
  const bool interrupted = Communicators::insideAnyScope() &&
                           (!Communicators::allIsWell() || std::uncaught_exceptions() > 0);
  if (!interrupted && !Ulfm::isRevoked(comm)) return MPI_SUCCESS;
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  Ulfm::revoke(comm);
  return MPI_ERR_OTHER;
}

int duplicatesKey() {
  static const int key = [] {
    const auto mark = [](MPI_Comm, int, void*, void*, void* isDuplicate, int* copied) {
      static char yes = 0;
      *static_cast<void**>(isDuplicate) = &yes;
      *copied = 1;
      return MPI_SUCCESS;
    };
    int created = MPI_KEYVAL_INVALID;
    checkMpi(MPI_Comm_create_keyval(mark, onFreeing, &created, nullptr));
    return created;
  }();
  return key;
}

}  // namespace

void noteDerivedComm(MPI_Comm parent, const SharedComm& child) {
  if (*child == MPI_COMM_NULL) return;
  if (childrenOf(parent) == nullptr)
    checkMpi(MPI_Comm_set_attr(parent, childrenKey(), new Children));
  Children& children = *childrenOf(parent);
  children.erase(std::remove_if(children.begin(), children.end(),
                                [](const auto& each) { return each.expired(); }),
                 children.end());
  children.push_back(child);
}

std::vector<SharedComm> commsDerivedFrom(MPI_Comm parent) {
  std::vector<SharedComm> derived;
  const auto addChildrenOf = [&](MPI_Comm comm) {
    const Children* children = childrenOf(comm);
    if (children == nullptr) return;
    for (const auto& child : *children) {
      if (SharedComm living = child.lock()) derived.push_back(std::move(living));
    }
  };
  addChildrenOf(parent);
  // NOLINTNEXTLINE(modernize-loop-convert): it grows.
  for (std::size_t i = 0; i < derived.size(); ++i) addChildrenOf(*derived[i]);
  return derived;
}

SharedComm splitRevocably(const SharedComm& parent, int color, int key) {
  MPI_Comm split = MPI_COMM_NULL;
  checkMpi(MPI_Comm_split(*parent, color, key, &split));
  // The child holds its parent, through which a failure finds it.
  const auto both = std::make_shared<std::pair<SharedComm, SharedComm>>(parent, ownComm(split));
  SharedComm child(both, both->second.get());
  noteDerivedComm(*parent, child);
  if (split != MPI_COMM_NULL) checkMpi(MPI_Comm_set_attr(split, duplicatesKey(), nullptr));
  // A split may fail on some ranks only. Nobody may wait on the child until all can revoke it.
  checkMpi(MPI_Barrier(*parent));
  return child;
}

}  // namespace ESR
