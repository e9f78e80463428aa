#include "logs/LogFormat.hpp"

#include <cinttypes>
#include <cstdio>

#include "comm/Wire.hpp"

namespace ESR::Cache {
namespace {

// The log doubles with each segment up to this one.
constexpr int lastDoubling = 6;
constexpr std::uint64_t firstSegment = std::uint64_t{1} << 20U;
constexpr std::uint64_t largestSegment = firstSegment << (lastDoubling - 1);
constexpr std::size_t word = sizeof(std::uint64_t);

}  // namespace

std::string inHex(std::uint64_t number) {
  std::array<char, 17> text{};
  std::snprintf(text.data(), text.size(), "%016" PRIx64, number);
  return text.data();
}

std::string folderPrefix(const std::string& file) {
  const ByteSpan name{reinterpret_cast<const std::byte*>(file.data()), file.size()};
  return file.empty() ? "cache-" : "cache-" + inHex(PoolFormat::checksumOf({name})) + "-";
}

std::uint64_t startOfSegment(int segment) {
  if (segment > lastDoubling) return largestSegment * (segment - lastDoubling + 1);
  return segment == 0 ? 0 : firstSegment << (segment - 1);
}

int segmentAt(std::uint64_t position) {
  if (position >= largestSegment)
    return static_cast<int>(position / largestSegment) + lastDoubling - 1;
  int segment = 0;
  while (startOfSegment(segment + 1) <= position) ++segment;
  return segment;
}

PoolFormat::Checksum WriteHeader::beginChecksum(std::uint64_t stamp, const Extents& list) const {
  PoolFormat::Checksum sum;
  sum.add(PoolFormat::bytesOf(stamp));
  sum.add({PoolFormat::bytesOf(*this).data, sizeof(WriteHeader) - sizeof(checksum)});
  sum.add({reinterpret_cast<const std::byte*>(list.data()), list.size() * sizeof(Extent)});
  return sum;
}

Bytes seal(ByteSpan bytes) {
  Bytes sealed(2 * word + bytes.size);
  std::copy_n(bytes.data, bytes.size,
              storeUnaligned(sealed.data() + word, std::uint64_t{bytes.size}));
  storeUnaligned(sealed.data(), PoolFormat::checksumOf({bytes}));
  return sealed;
}

std::optional<ByteSpan> unseal(ByteSpan sealed) {
  if (sealed.size < 2 * word) return std::nullopt;
  const ByteSpan bytes{sealed.data + 2 * word, loadUnaligned<std::uint64_t>(sealed.data + word)};
  if (bytes.size > sealed.size - 2 * word ||
      PoolFormat::checksumOf({bytes}) != loadUnaligned<std::uint64_t>(sealed.data))
    return std::nullopt;
  return bytes;
}

std::optional<Mark> markIn(const std::byte* slots, std::size_t slot) {
  const std::optional<ByteSpan> bytes = unseal({slots + slot * markSlotSize, markSlotSize});
  if (!bytes || bytes->size != sizeof(Mark)) return std::nullopt;
  return loadUnaligned<Mark>(bytes->data);
}

std::size_t newestSlot(const std::byte* slots) {
  const std::optional<Mark> first = markIn(slots, 0);
  const std::optional<Mark> second = markIn(slots, 1);
  return !first || (second && second->serial > first->serial) ? 1 : 0;
}

}  // namespace ESR::Cache
