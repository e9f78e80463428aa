#include "storage/PoolDirectory.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <thread>

#include "comm/Evidence.hpp"
#include "comm/LifeSigns.hpp"

namespace ESR {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

void renameWithoutReplacing(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return;
  checkErrno(errno == EINVAL);  // NFS, for one, does not know the flag.
  checkErrno(link(from.c_str(), to.c_str()) == 0);
  unlink(from.c_str());
}

// A job that has just been killed may take a moment to let go.
bool staysLocked(const PoolReader& pool, Clock::time_point deadline) {
  while (pool.isLocked()) {
    if (Clock::now() > deadline) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

std::unique_ptr<Device> createDevice(MediumKind medium, const std::string& path, std::size_t size) {
  if (medium == MediumKind::File) return createFileDevice(path, size);
  return medium == MediumKind::Mapped ? createMappedDevice(path, size)
                                      : createPmdkDevice(path, size);
}

}  // namespace

void makePrivateDirectory(const std::string& path) {
  std::error_code ignored;
  int missing = 0;
  for (fs::path part = path; part.has_relative_path() && !fs::exists(part, ignored); ++missing)
    part = part.parent_path();
  if (!fs::create_directories(path, ignored)) return;
  fs::permissions(path, fs::perms::owner_all, ignored);
  for (std::string parent = path; missing > 0; --missing) syncDirectory(parent += "/..");
}

// After the loss of a host, mpirun exits seconds before the other hosts have killed their ranks.
Clock::time_point deadlineForLocks() {
  return Clock::now() + std::chrono::seconds(Evidence::isRestart() ? 10 : 1);
}

bool Retained::has(std::uint64_t stamp) const {
  return std::any_of(groups.begin(), groups.end(),
                     [&](const Group& group) { return group.stamp == stamp; });
}

void Retained::add(std::uint64_t stamp, std::uint64_t furthest) {
  if (!has(stamp)) groups.push_back({stamp, furthest});
}

bool Retained::releaseUpTo(std::uint64_t version) {
  const auto passed = std::remove_if(groups.begin(), groups.end(),
                                     [&](const Group& group) { return group.furthest <= version; });
  const bool any = passed != groups.end();
  groups.erase(passed, groups.end());
  return any;
}

std::string PoolDirectory::pathOf(const PoolName& name) const {
  return (fs::path(location_.directory) / name.text()).string();
}

PoolWriter PoolDirectory::createPool(const PoolName& name, const PoolPlan& plan,
                                     const std::function<void(PoolWriter&)>& prepare) const {
  LifeSigns::dieIfGivenUp();
  const std::string path = pathOf(name);
  const std::string draft = path + unfinishedSuffix;
  std::error_code error;
  makePrivateDirectory(location_.directory);
  // Left by a crash, unless another job is making the same pool at this moment.
  const bool contested = PoolReader(draft).isLocked();
  try {
    if (contested) throw std::runtime_error("another job is creating it");
    fs::remove(draft, error);
    PoolWriter pool(createDevice(location_.medium, draft, plan.bytes()), plan);
    if (prepare) prepare(pool);
    LifeSigns::dieIfGivenUp();
    renameWithoutReplacing(draft, path);
    syncDirectory(location_.directory);
    return pool;
  } catch (const std::runtime_error& cause) {
    if (!contested) fs::remove(draft, error);
    const auto* system = dynamic_cast<const SystemError*>(&cause);
    throw SystemError(
        system != nullptr ? system->number : 0,
        "cannot create " + path + " (" + std::to_string(plan.bytes()) + " bytes): " + cause.what());
  }
}

std::unique_ptr<PoolSink> PoolDirectory::create(const PoolName& name, const PoolPlan& plan) {
  return makeLocalSink(createPool(name, plan), location_.oneSided);
}

std::vector<PoolName> PoolDirectory::allNames(bool unfinished) const {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator file(location_.directory, error);
       !error && file != fs::directory_iterator(); file.increment(error)) {
    const bool strip = unfinished && file->path().extension() == unfinishedSuffix;
    files.push_back((strip ? file->path().stem() : file->path().filename()).string());
  }
  std::sort(files.begin(), files.end());
  std::vector<PoolName> names;
  for (const std::string& file : files) {
    if (const std::optional<PoolName> name = PoolName::parse(file)) names.push_back(*name);
  }
  return names;
}

std::vector<PoolName> PoolDirectory::namesInShare(bool unfinished) const {
  std::vector<PoolName> names;
  for (const PoolName& name : allNames(unfinished)) {
    if (shareWith(name) == location_.share.index) names.push_back(name);
  }
  return names;
}

std::vector<PoolListing> PoolDirectory::list(Scrutiny scrutiny) {
  // Frozen ranks keep their locks, but change no pool when they wake.
  const bool heedsLocks = scrutiny == Scrutiny::Everything && !Evidence::followsFrozenRanks();
  const Clock::time_point deadline = deadlineForLocks();
  // Until then dying ranks may still replace their pools, so the names are read again afterwards.
  if (scrutiny == Scrutiny::Everything) {
    for (const PoolName& name : namesInShare(false)) {
      if (heedsLocks) staysLocked(PoolReader(pathOf(name)), deadline);
    }
  }
  std::vector<PoolListing> listings;
  for (const PoolName& name : namesInShare(false)) {
    const bool inUse = heedsLocks && staysLocked(PoolReader(pathOf(name)), deadline);
    PoolReader pool(pathOf(name));
    std::vector<ShardKey> keys = pool.keys();
    if (scrutiny != Scrutiny::Directories) {
      keys.erase(std::remove_if(keys.begin(), keys.end(),
                                [&](const ShardKey& key) { return !pool.read(key); }),
                 keys.end());
    }
    listings.push_back(
        {name, inUse ? PoolHealth::InUse : pool.health(), pool.runName(), pool.stamp(), keys});
  }
  return listings;
}

std::optional<Bytes> PoolDirectory::read(const PoolName& name, const ShardKey& key) {
  return PoolReader(pathOf(name)).read(key);
}

void PoolDirectory::remove(const Removal& removal) {
  if (removal.only) return removePool(*removal.only, removal.stamp);
  for (const PoolName& name : namesInShare(true)) {
    const bool old = name.snapshot == 0 ? name.epoch <= removal.lastEpoch
                                        : name.snapshot <= removal.lastSnapshot;
    if (old) removePool(name, removal.stamp);
  }
}

void PoolDirectory::removePool(const PoolName& name, std::optional<std::uint64_t> stamp) const {
  const std::vector<std::string>& retained = location_.retained.files;
  if (std::find(retained.begin(), retained.end(), name.text()) != retained.end()) return;
  for (const bool draft : {false, true}) {
    const std::string path = pathOf(name) + (draft ? unfinishedSuffix : "");
    const PoolReader pool(path);
    const bool readable =
        pool.health() == PoolHealth::Sound || pool.health() == PoolHealth::Damaged;
    // A draft has never held a record.
    const bool superseded =
        readable
            ? pool.runName() == location_.runName && pool.stamp() == stamp.value_or(pool.stamp()) &&
                  !location_.retained.has(pool.stamp())
            : draft && pool.health() == PoolHealth::Unreadable && !stamp && !pool.isLocked();
    LifeSigns::dieIfGivenUp();
    std::error_code ignored;
    if (superseded) fs::remove(path, ignored);
  }
}

}  // namespace ESR
