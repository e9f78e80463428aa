#pragma once

#include <Teuchos_Comm.hpp>
#include <Teuchos_ParameterList.hpp>
#include <Tpetra_BlockMultiVector_fwd.hpp>
#include <Tpetra_BlockVector_fwd.hpp>
#include <type_traits>

#include "ESR_Job.hpp"
#include "ESR_KeptRows.hpp"
#include "ESR_TpetraTypes.hpp"

namespace ESR {

namespace Details {

struct Access;

/// Gives where a variable's bytes are, after resizing it if there is a size.
using ByteAccess = std::function<std::pair<void*, std::size_t>(std::optional<std::size_t> size)>;

}  // namespace Details

/// For an application that outlives failures: the communicator to work on, the spares, and the data
/// to return to.
///
///     resilience.set("Re-enter After Failure", true);
///     auto context = Teuchos::rcp(new ESR::Context(MPI_COMM_WORLD, resilience));
///     context->keep("u", u, "step", step);
///     solver.setContext(context);
///     context->run([&] {
///       if (!context->restore()) startAfresh(context->comm());
///       for (; step < steps; ++step) {
///         context->commit();
///         advance(u, solver);
///       }
///     });
///
/// Its solvers have its scalar. Destroy it before MPI_Finalize.
template <class SC, class LO = LocalOrdinal, class GO = GlobalOrdinal, class NO = Map::node_type>
class BasicContext {
  static_assert(isCompiledFor<SC, LO, GO, NO>,
                "ESR is not compiled for these types; see isCompiledFor");

 public:
  /// Collective. Sets aside the highest ranks as "Spare Ranks" and then "Storage Ranks". The rest
  /// of `resilience` gives the defaults of the solvers that use this context.
  explicit BasicContext(MPI_Comm parent, const Teuchos::ParameterList& resilience = {});
  ~BasicContext();
  BasicContext(const BasicContext&) = delete;
  BasicContext& operator=(const BasicContext&) = delete;

  /// Registers a variable, which must outlive run(). Call it on all ranks alike, before run(). A
  /// commit saves whatever the variable then points to, which may be nothing, and a restore points
  /// it to a new object. Objects that shared a map share one again.
  void keep(const std::string& name, Teuchos::RCP<Tpetra::MultiVector<SC, LO, GO, NO>>& vectors);
  void keep(const std::string& name, Teuchos::RCP<Tpetra::Vector<SC, LO, GO, NO>>& vector);
  /// It must be fill complete at each commit, and its row map one-to-one.
  void keep(const std::string& name, Teuchos::RCP<Tpetra::CrsMatrix<SC, LO, GO, NO>>& matrix);
  /// Likewise. If its rows are not its domain, they are tied to that.
  void keep(const std::string& name, Teuchos::RCP<Tpetra::CrsGraph<LO, GO, NO>>& graph);
  void keep(const std::string& name, Teuchos::RCP<const Tpetra::CrsGraph<LO, GO, NO>>& graph);
  void keep(const std::string& name, Teuchos::RCP<Tpetra::Map<LO, GO, NO>>& map);
  void keep(const std::string& name, Teuchos::RCP<const Tpetra::Map<LO, GO, NO>>& map);
  void keep(const std::string& name,
            Teuchos::RCP<Tpetra::BlockMultiVector<SC, LO, GO, NO>>& vectors);
  void keep(const std::string& name, Teuchos::RCP<Tpetra::BlockVector<SC, LO, GO, NO>>& vector);
  /// Vectors of another type, such as integers.
  template <class T>
  void keep(const std::string& name, Teuchos::RCP<Tpetra::MultiVector<T, LO, GO, NO>>& vectors) {
    keepRows(name, Details::accessTo(vectors));
  }
  template <class T>
  void keep(const std::string& name, Teuchos::RCP<Tpetra::Vector<T, LO, GO, NO>>& vector) {
    keepRows(name, Details::accessTo(vector));
  }
  /// A list of any length for each of this rank's elements of `map`, which is restored with them.
  template <class T>
  void keep(const std::string& name, Teuchos::RCP<const Tpetra::Map<LO, GO, NO>>& map,
            std::vector<std::vector<T>>& lists) {
    keepRows(name, Details::accessTo(map, lists));
  }

  /// Registers a number, or a vector of numbers or bytes, that is the same on all ranks.
  template <class T>
  void keep(const std::string& name, T& value) {
    static_assert(isNumber<T>, "ESR cannot keep this type");
    keepBytes(name, [&value](std::optional<std::size_t> /*size*/) {
      return std::pair<void*, std::size_t>(&value, sizeof(T));
    });
  }
  template <class T>
  void keep(const std::string& name, std::vector<T>& values) {
    static_assert(isNumber<T>, "ESR cannot keep this type");
    keepBytes(name, [&values](std::optional<std::size_t> size) {
      if (size) values.resize(*size / sizeof(T));
      return std::pair<void*, std::size_t>(values.data(), values.size() * sizeof(T));
    });
  }

  /// Several names, each followed by its variable.
  template <class First, class Second, class... More>
  void keep(const std::string& name, First& first, const std::string& next, Second& second,
            More&&... more) {
    keep(name, first);
    keep(next, second, std::forward<More>(more)...);
  }

  /// Before run(), for two variables that are kept. The first has integers, such as the nodes of
  /// each element, that are global rows of the second. Each lost row of its map then goes to the
  /// rank that has most of those.
  void tie(const std::string& references, const std::string& target);

  /// Gives a rank of comm() for a lost row, of which `proposed` is ESR's choice. It is called on
  /// one rank for each row, and must not communicate.
  using OwnerChoice = std::function<int(GO row, int proposed)>;
  /// Before run(). Decides where the lost rows of a kept variable's map go.
  void chooseOwners(const std::string& name, OwnerChoice choice);

  /// Runs `application` on the working ranks, and from its start again after a failure that no
  /// solve came through, or an exception that follows a failure. Spares and storage ranks wait in
  /// here, and return false if they were never drafted. It ends with a commit, for the next run(),
  /// and removes the pools unless a stop was requested.
  bool run(const std::function<void()>& application);

  /// Collective, inside run(). Saves all that is registered as one version. solve() begins with
  /// this, but under "Re-enter After Failure" only until the application has called it.
  void commit();
  /// Collective; the first thing to call in run(). Brings all that is registered back to the last
  /// version, on the current communicator. Returns false, and changes nothing, if there is none.
  ///
  /// A solve() that comes through a failure ends with this, and gives its solution to a registered
  /// X.
  bool restore();
  /// True at the first call, and at the first after each failure or restore: the application must
  /// then build again what it has not registered.
  bool changed();

  /// True once, on a spare that enters the application after helping to finish the solve that
  /// drafted it. The other ranks are just returning from that solve(), so it must skip to the same
  /// place.
  /// Throws what that solve() threw.
  bool joinedSolve();

  /// The working ranks. Each failure replaces it, and revokes it with all that its duplicate() and
  /// split() have made. Null on a waiting spare.
  Teuchos::RCP<const Teuchos::Comm<int>> comm() const;

  /// Has the solve end at its next iteration on all ranks, with StopReason::StopRequested. Under an
  /// NVRAM policy it first saves a generation to resume from. Safe to call from a signal handler,
  /// on any working rank.
  void requestStop() noexcept;
  /// Collective, inside run(). Whether any rank has called requestStop().
  bool stopRequested();

  /// For launch ranks, and for a Store.
  Job& job();

  using ByteAccess = Details::ByteAccess;

 private:
  friend struct Details::Access;
  class Impl;

  template <class T>
  static constexpr bool isNumber =
      std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, SC>;

  void keepBytes(const std::string& name, ByteAccess access);
  void keepRows(const std::string& name, Details::RowAccess access);

  std::unique_ptr<Impl> impl_;
};

class Context : public BasicContext<Scalar> {
 public:
  using BasicContext::BasicContext;
};

}  // namespace ESR
