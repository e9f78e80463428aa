#include "logs/LogPools.hpp"

#include "comm/Wire.hpp"

namespace ESR::Cache {

LogPools::LogPools(std::string folder, LogName name, const Description& description)
    : folder_(std::move(folder)), name_(name), plan_{"file cache", description.stamp} {
  const Bytes about = seal(spanOf(pack(description)));
  const Bytes mark = seal(PoolFormat::bytesOf(Mark()));
  segments_.push_back(MappedPool::create(folder_, name_.pool(0), plan_,
                                         {{Arrays::description, about.size(), spanOf(about)},
                                          {Arrays::marks, markSlots * markSlotSize, spanOf(mark)},
                                          {Arrays::count, sizeof(std::uint64_t)},
                                          {Arrays::writes, sizeOfSegment(0)}}));
}

LogPools::LogPools(std::string folder, LogName name, MappedPool first)
    : folder_(std::move(folder)), name_(name) {
  if (first.sizes().at(Arrays::marks) != markSlots * markSlotSize)
    throw std::runtime_error("it is damaged");
  segments_.push_back(std::move(first));
}

std::optional<LogPools> LogPools::takeUp(const std::string& folder, LogName name,
                                         std::chrono::steady_clock::time_point deadline) {
  std::optional<MappedPool> first = MappedPool::open(folder + "/" + name.pool(0).text(), deadline);
  if (!first) return std::nullopt;
  return LogPools(folder, name, std::move(*first));
}

void LogPools::removeLastSegment() {
  unlink(segments_.back().path().c_str());
  segments_.pop_back();
}

void LogPools::resize(std::uint64_t bytes) {
  const std::size_t wanted = segmentsFor(bytes);
  while (segments_.size() > wanted) removeLastSegment();
  while (segments_.size() < wanted) {
    const int segment = static_cast<int>(segments_.size());
    segments_.push_back(MappedPool::create(folder_, name_.pool(segment), plan_,
                                           {{Arrays::writes, sizeOfSegment(segment)}}));
  }
}

void LogPools::append(std::uint64_t position, const std::vector<ByteSpan>& parts,
                      std::uint64_t count) {
  const std::uint64_t end = position + totalSize(parts);
  for (int segment = segmentAt(position); startOfSegment(segment) < end; ++segment) {
    MappedPool& pool = segments_.at(segment);
    const std::uint64_t start = startOfSegment(segment);
    const std::uint64_t from = std::max(position, start);
    const std::uint64_t to = std::min(end, startOfSegment(segment + 1));
    std::byte* memory = pool.array(Arrays::writes);
    std::uint64_t partStart = position;
    for (const ByteSpan& part : parts) {
      const std::uint64_t first = std::max(from, partStart);
      const std::uint64_t last = std::min(to, partStart + part.size);
      if (first < last)
        pool.write(memory + (first - start), {part.data + (first - partStart), last - first});
      partStart += part.size;
    }
    pool.flush(memory + (from - start), to - from);
  }
  auto* word = reinterpret_cast<std::uint64_t*>(segments_.front().array(Arrays::count));
  __atomic_store_n(word, count, __ATOMIC_RELEASE);
  // A count that is too low only hides damage to the last writes, but it must not hide a lost pool.
  if (segmentsFor(position) != segmentsFor(end)) segments_.front().flush(word, sizeof(*word));
}

void LogPools::setMark(const Mark& mark) {
  const Bytes sealed = seal(PoolFormat::bytesOf(mark));
  MappedPool& pool = segments_.front();
  // The newest goes last, since the other may never have been written, or be torn by a crash.
  const std::size_t newest = newestSlot(pool.array(Arrays::marks));
  for (const std::size_t slot : {1 - newest, newest}) {
    std::byte* place = pool.array(Arrays::marks) + slot * markSlotSize;
    pool.write(place, spanOf(sealed));
    pool.flush(place, sealed.size());
  }
}

// The first segment goes last, since its mark says that the others no longer count.
void LogPools::remove() {
  while (!segments_.empty()) removeLastSegment();
  rmdir(folder_.c_str());
}

}  // namespace ESR::Cache
