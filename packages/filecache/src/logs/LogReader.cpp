#include "logs/LogReader.hpp"

#include "comm/Wire.hpp"
#include "storage/PoolReader.hpp"

namespace ESR::Cache {
namespace {

std::optional<Mark> newestMarkIn(const Bytes& slots) {
  if (slots.size() != markSlots * markSlotSize) return std::nullopt;
  return markIn(slots.data(), newestSlot(slots.data()));
}

std::optional<LogReader::Head> readHead(const std::string& path) try {
  PoolReader pool(path);
  if (pool.health() != PoolHealth::Sound) return std::nullopt;
  const Bytes about = pool.read({Arrays::description}).value();
  const auto description = unpack<Description>(unseal(spanOf(about)).value());
  if (description.version != logVersion) return std::nullopt;
  return LogReader::Head{description, newestMarkIn(pool.read({Arrays::marks}).value()).value(),
                         unpack<std::uint64_t>(spanOf(pool.read({Arrays::count}).value()))};
} catch (const std::bad_optional_access&) {
  return std::nullopt;
} catch (const std::out_of_range&) {
  return std::nullopt;
}

}  // namespace

LogReader::LogReader(std::string folder, LogName name)
    : folder_(std::move(folder)), name_(name), head_(readHead(pathOf(0))) {
  for (int segment = 0; access(pathOf(segment).c_str(), F_OK) == 0; ++segment)
    capacity_ = startOfSegment(segment + 1);
}

bool LogReader::isLocked() const {
  return PoolReader(pathOf(0)).isLocked();
}

bool LogReader::stream(Extent inLog, const std::function<void(ByteSpan)>& use) {
  for (std::uint64_t position = inLog.offset; position < inLog.end();) {
    const int segment = segmentAt(position);
    if (heldSegment_ != segment) held_ = PoolReader(pathOf(segment)).read({Arrays::writes});
    heldSegment_ = segment;
    if (!held_ || held_->size() != sizeOfSegment(segment)) {
      hasMetDamagedPool_ = hasMetDamagedPool_ || position < capacity_;
      return false;
    }
    const std::uint64_t size = std::min(inLog.end(), startOfSegment(segment + 1)) - position;
    use({held_->data() + (position - startOfSegment(segment)), size});
    position += size;
  }
  return true;
}

bool LogReader::copy(Extent inLog, void* to) {
  auto* next = static_cast<std::byte*>(to);
  return stream(inLog, [&](ByteSpan part) { next = std::copy_n(part.data, part.size, next); });
}

std::optional<LoggedWrite> LogReader::writeAt(std::uint64_t position, const WriteHeader& header) {
  if (header.extents > capacity_ / sizeof(Extent) || header.bytes > capacity_) return std::nullopt;
  LoggedWrite write{header.time, Extents(header.extents), position + header.sizeBeforeBytes()};
  if (!copy({position + sizeof(header), header.extents * sizeof(Extent)}, write.extents.data()))
    return std::nullopt;
  PoolFormat::Checksum checksum = header.beginChecksum(head_->description.stamp, write.extents);
  const bool whole =
      stream({write.position, header.bytes}, [&](ByteSpan part) { checksum.add(part); }) &&
      checksum.value() == header.checksum && bytesIn(write.extents) == header.bytes;
  return whole ? std::optional(std::move(write)) : std::nullopt;
}

bool LogReader::forEachWrite(std::uint64_t epoch,
                             const std::function<void(const LoggedWrite&)>& visit) {
  std::uint64_t index = 0;
  WriteHeader header;
  for (std::uint64_t position = 0; copy({position, sizeof(header)}, &header);
       position += header.sizeInLog(), ++index) {
    if (header.epoch != epoch || header.index != index) break;
    const std::optional<LoggedWrite> write = writeAt(position, header);
    if (!write) break;
    visit(*write);
  }
  return !hasMetDamagedPool_ && index >= countIn(head_->count, epoch);
}

}  // namespace ESR::Cache
