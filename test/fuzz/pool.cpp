// Any file can be inspected and have all its records read, with no exception.
#include <cstdint>
#include <sstream>

#include "Input.hpp"
#include "comm/Wire.hpp"
#include "inspect/Command.hpp"
#include "storage/Manifest.hpp"
#include "storage/PoolDirectory.hpp"

namespace ESR::Test {
namespace {

// A fuzzer cannot guess checksums, and would never get past them.
void sealChecksums(Bytes& pool) {
  using namespace PoolFormat;
  if (pool.size() < sizeof(Header)) return;
  auto header = loadUnaligned<Header>(pool.data());
  header.checksum = ownChecksum(header);
  storeUnaligned(pool.data(), header);
  for (std::size_t i = 0; i < header.records && offsetOfEntry(i + 1) <= pool.size(); ++i) {
    auto entry = loadUnaligned<DirectoryEntry>(pool.data() + offsetOfEntry(i));
    if (entry.checksum == 0) continue;
    entry.dataChecksum = noChecksum;
    entry.checksum = ownChecksum(entry);
    storeUnaligned(pool.data() + offsetOfEntry(i), entry);
  }
}

void readAll(const std::string& path) {
  std::ostringstream listing;
  runInspect({path}, listing);
  const auto directory = std::make_unique<PoolDirectory>(Location{path, {}, false, {}});
  for (const PoolListing& pool : directory->list(Scrutiny::Directories)) {
    for (const ShardKey& key : pool.keys) {
      const std::optional<Bytes> bytes = directory->read(pool.name, key);
      try {
        if (bytes) unpack<Manifest>(spanOf(*bytes));
      } catch (const std::out_of_range&) {  // NOLINT(bugprone-empty-catch): how damage is told
      }
    }
  }
}

}  // namespace
}  // namespace ESR::Test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const ESR::Test::InputFile input("esr-1-0-0.pool");
  const auto* first = reinterpret_cast<const std::byte*>(data);
  ESR::Bytes pool(first, first + size);
  if (size % 8 != 1) ESR::Test::sealChecksums(pool);
  ESR::Test::readAll(input.holding(pool.data(), pool.size()).parent_path());
  return 0;
}
