// The product and the lookups of Yang et al.'s paper, beside checkpoints and transactions.
#include <libpmemobj.h>
#include <unistd.h>

#include <cmath>

#include "ESR_Checkpoints.hpp"
#include "ESR_PersistentProduct.hpp"
#include "Suites.hpp"
#include "comm/Mpi.hpp"
#include "comm/Stopwatch.hpp"
#include "montecarlo/SavedTallies.hpp"

extern "C" void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
                       const double*, const int*, const double*, const int*, const double*, double*,
                       const int*, std::size_t, std::size_t);

namespace ESR::Bench {
namespace {

// One object in a libpmemobj pool, which changes under an undo log.
class TransactedMemory {
 public:
  TransactedMemory(const std::string& path, std::size_t bytes) : bytes_(bytes) {
    int off = 0;
    pmemobj_ctl_set(nullptr, "sds.at_create", &off);
    pool_.reset(pmemobj_create(path.c_str(), "bench", 3 * bytes + 2 * PMEMOBJ_MIN_POOL, 0600));
    check(pool_ != nullptr);
    unlink(path.c_str());
    check(pmemobj_zalloc(pool_.get(), &object_, bytes, 1) == 0);
  }

  void* memory() const { return pmemobj_direct(object_); }

  void change(const std::function<void()>& work) {
    check(pmemobj_tx_begin(pool_.get(), nullptr, TX_PARAM_NONE) == 0 &&
          pmemobj_tx_add_range(object_, 0, bytes_) == 0);
    work();
    pmemobj_tx_commit();
    check(pmemobj_tx_end() == 0);
  }

 private:
  static void check(bool succeeded) {
    if (!succeeded) throw std::runtime_error(pmemobj_errormsg());
  }

  std::unique_ptr<PMEMobjpool, void (*)(PMEMobjpool*)> pool_{nullptr, pmemobj_close};
  PMEMoid object_ = OID_NULL;
  std::size_t bytes_;
};

CheckpointOptions checkpointsIn(const std::string& directory) {
  if (sizeOf(MPI_COMM_WORLD) > 1) throw std::runtime_error("this suite is for one rank");
  CheckpointOptions options{directory};
  options.preCopy = PreCopy::None;
  return options;
}

// Each contender makes the memory for its result inside its time. The entries are small integers,
// so all must get the same bits.
class Products {
 public:
  explicit Products(const Options& options)
      : pools_(options.pools),
        n_(static_cast<int>(4000 * std::sqrt(options.scale))),
        entries_(static_cast<std::size_t>(n_) * n_),
        a_(entries_),
        b_(entries_),
        expected_(entries_) {
    for (std::size_t i = 0; i < entries_; ++i) {
      a_[i] = std::floor(20 * randomNumber(2 * i));
      b_[i] = std::floor(20 * randomNumber(2 * i + 1));
    }
    update(0, n_, expected_.data());
  }

  int size() const { return n_; }

  double plain() const {
    const Stopwatch stopwatch;
    Buffer<double> c(entries_);
    update(0, n_, c.data());
    return checked(stopwatch, c.data());
  }

  double withChecksums(int rank) const {
    const Stopwatch stopwatch;
    PersistentProduct product(pools_, "bench", {n_, n_, n_, rank});
    product.multiply(a_.data(), n_, b_.data(), n_);
    const double seconds = checked(stopwatch, product.result());
    product.discard();
    return seconds;
  }

  double withCheckpoints(int rank) const {
    const Stopwatch stopwatch;
    Checkpoints checkpoints(MPI_COMM_SELF, checkpointsIn(pools_));
    auto* c = static_cast<double*>(checkpoints.allocate("C", entries_ * sizeof(double)));
    for (int first = 0; first < n_; first += rank) {
      update(first, rank, c);
      checkpoints.checkpoint();
    }
    const double seconds = checked(stopwatch, c);
    checkpoints.discard();
    return seconds;
  }

  double withTransactions(int rank) const {
    const Stopwatch stopwatch;
    TransactedMemory pool(pools_ + "/transactions", entries_ * sizeof(double));
    auto* c = static_cast<double*>(pool.memory());
    for (int first = 0; first < n_; first += rank) pool.change([&] { update(first, rank, c); });
    return checked(stopwatch, c);
  }

 private:
  void update(std::size_t first, int rank, double* c) const {
    const int inner = std::min(rank, n_ - static_cast<int>(first));
    const double one = 1;
    const double kept = first == 0 ? 0 : 1;
    dgemm_("N", "N", &n_, &n_, &inner, &one, &a_[first * n_], &n_, &b_[first], &n_, &kept, c, &n_,
           1, 1);
  }

  double checked(const Stopwatch& stopwatch, const double* c) const {
    const double seconds = stopwatch.seconds();
    if (!std::equal(expected_.begin(), expected_.end(), c))
      throw std::runtime_error("a wrong product");
    return seconds;
  }

  std::string pools_;
  int n_;
  std::size_t entries_;
  Buffer<double> a_;
  Buffer<double> b_;
  Buffer<double> expected_;
};

}  // namespace

void runProduct(const Options& options) {
  const Products products(options);
  std::vector<Contender> contenders{{"dgemm", [&] { return products.plain(); }}};
  const auto add = [&](const std::string& name, double (Products::*method)(int) const) {
    for (const int rank : {1000, 200}) {
      contenders.push_back({name + " at rank " + std::to_string(rank),
                            [&products, method, rank] { return (products.*method)(rank); }});
    }
  };
  add("checksums", &Products::withChecksums);
  add("checkpoints", &Products::withCheckpoints);
  add("transactions", &Products::withTransactions);
  compare("Product of two matrices of order " + std::to_string(products.size()), contenders,
          options.repeats);
}

void runLookups(const Options& options) {
  const Reactor reactor(std::max(2, static_cast<int>(11303 * std::min(1.0, options.scale))));
  const auto lookups = static_cast<std::uint64_t>(15e6 * options.scale);
  std::optional<CrossSections> firstSums;
  using Save = std::function<void(const Tallies&)>;
  const auto run = [&](const Stopwatch& stopwatch, const Save& save) {
    const Tallies tallies = simulate(reactor, {}, lookups, save);
    if (tallies.sums != firstSums.value_or(tallies.sums)) throw std::runtime_error("other tallies");
    firstSums = tallies.sums;
    return stopwatch.seconds();
  };
  const auto plain = [&] { return run({}, [](const Tallies& /*tallies*/) {}); };
  // The machine's noise is above 1%, so the time inside the saves is given as well.
  double secondsSaving = 0;
  double secondsInAll = 0;
  const auto flushes = [&] {
    const Stopwatch stopwatch;
    SavedTallies saved(options.pools, "bench");
    secondsSaving += stopwatch.seconds();
    const double seconds = run(stopwatch, [&](const Tallies& tallies) {
      const Stopwatch saving;
      saved.save(tallies);
      secondsSaving += saving.seconds();
    });
    saved.discard();
    secondsInAll += seconds;
    return seconds;
  };
  const auto checkpointed = [&] {
    const Stopwatch stopwatch;
    Checkpoints checkpoints(MPI_COMM_SELF, checkpointsIn(options.pools));
    auto* kept = static_cast<Tallies*>(checkpoints.allocate("tallies", sizeof(Tallies)));
    const double seconds = run(stopwatch, [&](const Tallies& tallies) {
      *kept = tallies;
      checkpoints.checkpoint();
    });
    checkpoints.discard();
    return seconds;
  };
  const auto transacted = [&] {
    const Stopwatch stopwatch;
    TransactedMemory pool(options.pools + "/transactions", sizeof(Tallies));
    return run(stopwatch, [&](const Tallies& tallies) {
      pool.change([&] { *static_cast<Tallies*>(pool.memory()) = tallies; });
    });
  };
  compare(std::to_string(lookups) + " lookups, saved after each 0.01%",
          {{"not saved", plain},
           {"flushes", flushes},
           {"checkpoints", checkpointed},
           {"transactions", transacted}},
          options.repeats);
  std::printf("Making the pool and flushing took %.3f%% of those runs.\n",
              100 * secondsSaving / secondsInAll);
}

}  // namespace ESR::Bench
