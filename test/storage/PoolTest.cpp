#include <dlfcn.h>
#include <sys/stat.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "storage/PoolDirectory.hpp"
#include "support/Ranks.hpp"
#include "support/Scratch.hpp"

namespace ESR::Test {
namespace {

Bytes patterned(std::size_t size, int seed) {
  Bytes bytes(size);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::byte>(i * 31 + seed);
  return bytes;
}

class PlainPool : public testing::TestWithParam<MediumKind> {
 protected:
  void SetUp() override {
    plan.reserve(1000, 2);
    plan.reserve(0);
    try {
      sink = directory.create(name, plan);
    } catch (const std::runtime_error& error) {
      ASSERT_THAT(error.what(), testing::HasSubstr("built without PMDK"));
      GTEST_SKIP() << error.what();
    }
  }

  Scratch scratch;
  PoolDirectory directory{{scratch.path + "/new", GetParam(), false, {}}};
  PoolName name{0, 3, 1};
  PoolPlan plan{"a run", 77};
  std::unique_ptr<PoolSink> sink;
};

TEST_P(PlainPool, RoomIsReusedAndRecordsComeBack) {
  sink->write(Record::of({"empty", 0, 1}, Bytes()), {});
  for (unsigned version = 0; version < 20; ++version) {
    if (version >= 2) sink->erase({"v", version - 2, 1});
    sink->write(Record::of({"v", version, 1}, patterned(1000, static_cast<int>(version))), {});
  }
  sink->close();
  EXPECT_EQ(sink->error(), "");
  const PoolListing listing = directory.list(Scrutiny::Everything).at(0);
  EXPECT_EQ(listing.health, PoolHealth::Sound);
  EXPECT_EQ(listing.runName, "a run");
  EXPECT_EQ(listing.keys.size(), 3U);
  EXPECT_EQ(directory.read(name, {"v", 18, 1}), patterned(1000, 18));
  EXPECT_EQ(directory.read(name, {"v", 17, 1}), std::nullopt);
}

TEST_P(PlainPool, IsPrivateAndLockedWhileItIsWritten) {
  struct stat status{};
  ASSERT_EQ(stat(directory.pathOf(name).c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777U, 0600U);
  EXPECT_TRUE(PoolReader(directory.pathOf(name)).isLocked());
  sink->close();
  EXPECT_FALSE(PoolReader(directory.pathOf(name)).isLocked());
}

TEST_P(PlainPool, AnotherJobCanNeitherReplaceNorRemoveIt) {
  EXPECT_THROW(directory.create(name, plan), std::runtime_error);
  PoolDirectory sameRun({scratch.path + "/new", GetParam(), false, {}, "a run"});
  sameRun.remove({3, 0, 78});
  directory.remove({3});
  EXPECT_EQ(directory.list(Scrutiny::Directories).size(), 1U);
  sameRun.remove({3, 0, 77});
  EXPECT_THAT(directory.list(Scrutiny::Directories), testing::IsEmpty());
}

TEST_P(PlainPool, AWriteThatFailsIsReportedAndHarmsNothing) {
  sink->write(Record::of({"v", 0, 1}, patterned(1000, 0)), {});
  sink->write(Record::of({"huge", 0, 1}, patterned(5000, 0)), {});
  sink->close();
  EXPECT_EQ(sink->error(), "the pool is full");
  EXPECT_EQ(directory.read(name, {"v", 0, 1}), patterned(1000, 0));
}

TEST_P(PlainPool, NoDamageMakesARecordReadWrongly) {
  sink->write(Record::of({"v", 0, 1}, patterned(1000, 0)), {});
  sink->close();
  std::ifstream file(directory.pathOf(name));
  std::string whole{std::istreambuf_iterator<char>(file), {}};
  whole = whole.substr(whole.find(PoolFormat::magic.data(), 0, PoolFormat::magic.size()),
                       PoolFormat::offsetOfEntry(3) + 1000);
  for (std::size_t place = 0; place < 2 * whole.size(); ++place) {
    std::string image = whole.substr(0, place < whole.size() ? place : whole.size());
    if (place >= whole.size()) image[place - whole.size()] ^= 0x10;
    std::ofstream(directory.pathOf(name)) << image;
    PoolReader reader(directory.pathOf(name));
    const std::optional<Bytes> bytes = reader.read({"v", 0, 1});
    ASSERT_TRUE(!bytes || *bytes == patterned(1000, 0)) << place;
    ASSERT_NE(reader.health(), PoolHealth::Sound) << place;
  }
}

INSTANTIATE_TEST_SUITE_P(Plain, PlainPool,
                         testing::Values(MediumKind::Pmdk, MediumKind::File, MediumKind::Mapped));

TEST(PlainPmdk, TheApplicationsShutdownStateSettingNeverChanges) {
  // Found at run time, since only ESR's library links to libpmemobj.
  using Control = int (*)(void*, const char*, void*);
  const auto get = reinterpret_cast<Control>(dlsym(RTLD_DEFAULT, "pmemobj_ctl_get"));
  const auto set = reinterpret_cast<Control>(dlsym(RTLD_DEFAULT, "pmemobj_ctl_set"));
  if (get == nullptr) GTEST_SKIP() << "this ESR was built without PMDK";
  const auto setting = [&] {
    int value = -1;
    get(nullptr, "sds.at_create", &value);
    return value;
  };
  int original = setting();
  for (int wanted : {1, 0}) {
    ASSERT_EQ(set(nullptr, "sds.at_create", &wanted), 0);
    const Scratch scratch;
    std::atomic<bool> done{false};
    std::thread background([&] {
      EXPECT_NO_THROW(createPmdkDevice(scratch.path + "/pool", 1000));
      EXPECT_THROW(createPmdkDevice(scratch.path + "/missing/pool", 1000), std::runtime_error);
      done = true;
    });
    bool changed = false;
    while (!done) changed = changed || setting() != wanted;
    background.join();
    EXPECT_FALSE(changed);
    EXPECT_EQ(setting(), wanted);
  }
  set(nullptr, "sds.at_create", &original);
}

TEST(PlainPoolName, OnlyOurOwnNamesAreRecognised) {
  EXPECT_EQ(PoolName::parse("esr-12-3-1.pool")->text(), "esr-12-3-1.pool");
  EXPECT_EQ(PoolName::parse("snapshot-000007-2-5.pool")->snapshot, 7);
  for (const char* other : {"esr-1-2.pool", "esr-01-2-0.pool", "esr-1-2-0.pool.bak", "notes.txt"}) {
    EXPECT_FALSE(PoolName::parse(other)) << other;
  }
}

}  // namespace
}  // namespace ESR::Test
