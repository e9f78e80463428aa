// Written against ESR 0.1.0. Never edit this file.
#include <ESR_Blocks.hpp>
#include <ESR_Bytes.hpp>
#include <ESR_DataLoss.hpp>
#include <ESR_Errors.hpp>
#include <ESR_Job.hpp>
#include <ESR_Observer.hpp>
#include <ESR_Store.hpp>
#include <algorithm>
#include <cmath>
#include <csignal>
#include <set>
#include <type_traits>

#include "parts.hpp"

static_assert(std::is_base_of_v<std::runtime_error, ESR::Error>);
static_assert(std::is_base_of_v<ESR::Error, ESR::InvalidInput>);
static_assert(std::is_base_of_v<ESR::Error, ESR::UnrecoverableFailure>);
static_assert(std::is_base_of_v<std::runtime_error, ESR::ProcessFailure>);
static_assert(!std::is_base_of_v<ESR::Error, ESR::ProcessFailure>);
static_assert(std::is_same_v<ESR::Bytes, ESR::Buffer<std::byte>>);
static_assert(std::is_same_v<ESR::BlockId, std::uint64_t>);

namespace {

using Ranks = std::vector<int>;
constexpr ESR::BlockId share = 10;

int sizeOf(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

// Each block is filled with its number.
ESR::Blocks filled(ESR::Blocks blocks) {
  for (ESR::BlockId id = blocks.range().first; id < blocks.range().end(); ++id) {
    std::fill_n(blocks.data(id), blocks.block(id).size, static_cast<std::byte>(id));
  }
  return blocks;
}

ESR::Blocks shareFrom(ESR::BlockId first) {
  return filled(ESR::Blocks({first, share}, [](ESR::BlockId id) { return 1 + id % 3; }));
}

void checkLoad(ESR::Store& store, const std::string& name, ESR::BlockRange range) {
  CHECK(store.canLoad(name, {range}));
  ESR::BlockId id = range.first;
  for (const ESR::Blocks& blocks : store.load(name, {range})) {
    CHECK(blocks.range().first == id);
    for (; id < blocks.range().end(); ++id) {
      const ESR::ByteSpan block = blocks.block(id);
      CHECK(block.size == 1 + id % 3 && block.data[block.size - 1] == static_cast<std::byte>(id));
    }
  }
  CHECK(id == range.first + range.count);
}

void useStore(ESR::Job& job) {
  ESR::Replication replication;
  CHECK(replication.replicas == 2 && replication.failureDomain == ESR::FailureDomain::Auto);
  CHECK(replication.permutationRange == 0 && !replication.submitterKeepsOriginal);
  ESR::Store store(job);
  const ESR::BlockId first = share * job.rank();
  const ESR::BlockRange all{0, share * job.size()};
  store.submit("plain", {shareFrom(first)});
  store.submit("fixed", {filled(ESR::Blocks({first, share}, 8))}, replication);
  store.stage("permuted", {shareFrom(first)}, {3, ESR::FailureDomain::Rank, 4, false});
  replication.submitterKeepsOriginal = true;
  store.stageChanges("changes", share, 1, shareFrom, replication);
  CHECK(!store.blockCount("permuted"));
  store.commit();
  store.repair();
  for (const char* name : {"plain", "permuted", "changes"}) checkLoad(store, name, all);
  CHECK(store.load("fixed", {{7, 1}}).at(0).block(7).size == 8);
  CHECK(store.blockCount("permuted") == all.count && store.holders("permuted", 0).size() == 3);
  CHECK(store.bytesHeld() > 0);
  store.stageRemoval("plain");
  store.commit();
  CHECK(throws<ESR::InvalidInput>([&] { store.load("plain", {all}); }));
  CHECK(std::abs(ESR::probabilityOfDataLoss(4, 2, 2) - 1.0 / 3) < 1e-9);
  CHECK(std::abs(ESR::expectedFailuresUntilDataLoss(8, 4) - 6.4) < 1e-9);
}

void checkRanks(ESR::Job& job) {
  CHECK(job.size() == 2 && job.rank() == worldRank() && job.members() == Ranks{0, 1});
  CHECK(sizeOf(job.comm()) == 2 && sizeOf(job.libraryComm()) == 2);
  CHECK(*job.sharedComm() == job.comm() && job.epoch() == 0 && job.lost().empty());
  CHECK(job.servers() == Ranks{3} && sizeOf(job.serviceComm()) == 4 && job.serviceRankOf(3) == 3);
  CHECK(job.nodes() == 1 && job.nodeOf(0) == job.nodeOf(1) && !job.activityToJoin());
  CHECK(job.domains(ESR::FailureDomain::Node, 1) == Ranks{0, 1});
  CHECK(sizeOf(*ESR::splitRevocably(job.sharedComm(), job.rank(), 0)) == 1);
  job.confirm();
}

bool doubleANumber(MPI_Comm comm) {
  int waiting = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, 77, comm, &waiting, &status);
  if (waiting == 0) return false;
  int number = 0;
  MPI_Recv(&number, 1, MPI_INT, status.MPI_SOURCE, 77, comm, MPI_STATUS_IGNORE);
  number *= 2;
  MPI_Send(&number, 1, MPI_INT, status.MPI_SOURCE, 78, comm);
  return true;
}

struct Listener final : ESR::Observer {
  void started(const ESR::Progress& progress) override { heard += progress.iteration; }
  void resumed(const ESR::Progress& progress) override { heard += progress.iteration; }
  void iterated(const ESR::Progress& progress) override { heard += progress.iteration; }
  void entered(ESR::Step step) override { steps.insert(step); }
  void failed(const ESR::Progress& /*progress*/, const Ranks& ranks) override { heard += ranks[0]; }
  void recovered(const ESR::Progress& /*progress*/, const ESR::Recovery& recovery) override {
    heard += recovery.resumedAt;
  }
  void corrupted(const ESR::Progress& progress) override { heard += progress.iteration; }
  void finished(const ESR::Progress& progress) override { heard += progress.iteration; }
  int heard = 0;
  std::set<ESR::Step> steps;
};

void useObservers() {
  const auto listener = std::make_shared<Listener>();
  ESR::ObserverList list;
  list.add(listener);
  list.add(std::make_shared<ESR::Observer>());
  const ESR::Progress progress{1, 0.5, true, {0.5}};
  CHECK(progress.residual == 0.5 && progress.leader && progress.residuals.size() == 1);
  list.started(progress);
  list.resumed(progress);
  list.iterated(progress);
  list.failed(progress, {10});
  list.recovered(progress, {{10}, 101, 100, ESR::RecoveryMethod::Exact, 0.5});
  list.corrupted(progress);
  list.finished(progress);
  CHECK(listener->heard == 115);

  using ESR::Step;
  std::string names;
  for (const Step step :
       {Step::Standby, Step::SetUp, Step::Protect, Step::Revoke, Step::Agree, Step::Shrink,
        Step::Regroup, Step::Select, Step::Assign, Step::Rebuild, Step::Fetch, Step::Reform,
        Step::Check, Step::ProtectAgain, Step::Commit, Step::Finish}) {
    list.entered(step);
    names.append(ESR::nameOf(step)).append(" ");
  }
  CHECK(listener->steps.size() == 16);
  using Method = ESR::RecoveryMethod;
  for (const Method method : {Method::Exact, Method::Restart, Method::Interpolated}) {
    names.append(ESR::nameOf(method)).append(" ");
  }
  CHECK(names ==
        "standby set-up protect revoke agree shrink regroup select assign rebuild fetch reform "
        "check protect-again commit finish exact restart interpolated ");
}

}  // namespace

void useJobAndStore() {
  useObservers();
  const ESR::Bytes bytes(3, std::byte{7});
  CHECK(ESR::spanOf(bytes).data == bytes.data() && ESR::spanOf(bytes).size == 3);
  {
    ESR::Job job(MPI_COMM_WORLD);
    CHECK(job.run([&] { useStore(job); }));
    CHECK(throws<ESR::InvalidInput>([&] { job.run([] { throw ESR::InvalidInput("on all"); }); }));
  }
  ESR::Job job(MPI_COMM_WORLD, 1, 1, ESR::Job::Service(doubleANumber));
  CHECK(job.launchRank() == worldRank() && job.sparesAtLaunch() == 1 && job.serversAtLaunch() == 1);
  const bool worked = job.run([&] {
    CHECK(job.run([&] { checkRanks(job); }, 1));
    int number = 21;
    MPI_Sendrecv_replace(&number, 1, MPI_INT, job.serviceRankOf(3), 77, job.serviceRankOf(3), 78,
                         job.serviceComm(), MPI_STATUS_IGNORE);
    CHECK(number == 42);
  });
  CHECK(worked == (worldRank() < 2));
}

void surviveWithJob() {
  Listener listener;
  ESR::Job job(MPI_COMM_WORLD, 1);
  ESR::Store store(job);
  CHECK(job.survivesFailures() && job.setObserver(&listener) == nullptr);
  CHECK(job.run([&] {
    if (job.epoch() == 0) {
      store.stage("twice", {shareFrom(share * job.rank())});
      store.stage("once", {shareFrom(share * job.rank())}, {1});
      store.commit();
      if (job.rank() == 1) std::raise(SIGKILL);
      if (MPI_Barrier(job.comm()) != MPI_SUCCESS) throw ESR::ProcessFailure();
      job.confirm();
    }
    CHECK(job.size() == 4 && job.lost() == Ranks{1});
    store.repair();
    checkLoad(store, "twice", {0, 4 * share});
    CHECK(store.holders("twice", share).size() == 2 && !store.canLoad("once", {{0, 4 * share}}));
    CHECK(throws<ESR::UnrecoverableFailure>([&] { store.load("once", {{0, 4 * share}}); }));
  }));
  CHECK(listener.steps.count(ESR::Step::Shrink) == 1 && job.setObserver(nullptr) == &listener);
}
