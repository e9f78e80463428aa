#include "nodes/Pages.hpp"

#include "ESR_Errors.hpp"
#include "comm/Hash.hpp"
#include "nodes/ByteSet.hpp"

namespace ESR::Cache {

// The index follows it: a hash table with twice as many entries as there can be pages. An entry is
// a page's place plus one, or 0.
struct Pages::Header {
  pthread_mutex_t mutex;
  bool hasLostOwner;
  std::uint32_t used;
  std::uint32_t allocated;

  std::uint32_t* index() { return reinterpret_cast<std::uint32_t*>(this + 1); }
};

struct Pages::Page {
  std::uint64_t number;
  std::uint64_t dirtyEpoch;  // `dirty` counts only in that one
  bool isLoaded;             // the bytes that are not dirty are the file's
  alignas(PoolFormat::alignment) ByteSet<pageSize> dirty;
  std::array<std::byte, pageSize> bytes;

  void beginEpoch(std::uint64_t epoch) {
    if (dirtyEpoch != epoch) dirty.clear();
    dirtyEpoch = epoch;
  }

  void load(std::uint64_t epoch, const std::byte* stored) {
    beginEpoch(epoch);
    dirty.forEachRun(
        false, [&](Extent run) { std::copy_n(stored + run.offset, run.size, &bytes[run.offset]); });
    isLoaded = true;
  }
};

class Pages::Lock {
 public:
  explicit Lock(Header& header) : mutex_(header.mutex) {
    // It is mostly held for less time than it takes to wake a thread.
    int error = EBUSY;
    for (int tries = 0; error == EBUSY && tries < 2000; ++tries)
      error = pthread_mutex_trylock(&mutex_);
    if (error == EBUSY) error = pthread_mutex_lock(&mutex_);
    if (error == EOWNERDEAD) {
      // Not left unrecoverable, since glibc's trylock would keep such a mutex locked for ever.
      header.hasLostOwner = true;
      error = pthread_mutex_consistent(&mutex_);
    }
    if (error == 0 && !header.hasLostOwner) return;
    if (error == 0) pthread_mutex_unlock(&mutex_);
    throw ProcessFailure();
  }
  ~Lock() { pthread_mutex_unlock(&mutex_); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  pthread_mutex_t& mutex_;
};

Pages::Pages(const File& room, std::uint64_t offset, std::byte* memory, std::uint64_t capacity)
    : room_(room),
      offset_(offset),
      memory_(memory + offset),
      capacity_(capacity),
      header_(*reinterpret_cast<Header*>(memory_)) {}

std::uint64_t Pages::bytesOfIndex(std::uint64_t capacity) {
  return PoolFormat::aligned(sizeof(Header) + 2 * capacity * sizeof(std::uint32_t));
}

std::uint64_t Pages::bytesFor(std::uint64_t capacity) {
  return bytesOfIndex(capacity) + capacity * sizeof(Page);
}

std::uint64_t Pages::offsetOfPage(std::uint64_t place) const {
  return bytesOfIndex(capacity_) + place * sizeof(Page);
}

Pages::Page& Pages::pageAt(std::uint64_t place) const {
  return *reinterpret_cast<Page*>(memory_ + offsetOfPage(place));
}

void Pages::initialise() {
  reserveRoom(room_, offset_, bytesOfIndex(capacity_));
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&header_.mutex, &kind);
  pthread_mutexattr_destroy(&kind);
}

// A store into a hole of a full file system would be SIGBUS.
bool Pages::hasRoomForAnother() try {
  constexpr std::uint64_t batch = 108;
  if (header_.used < header_.allocated) return true;
  const std::uint64_t count = std::min(batch, capacity_ - header_.used);
  if (count == 0) return false;
  const std::uint64_t start = offsetOfPage(header_.used);
  reserveRoom(room_, offset_ + start, count * sizeof(Page));
  mapAllPages(memory_ + start, count * sizeof(Page));
  header_.allocated += count;
  return true;
} catch (const SystemError&) {
  return false;
}

Pages::Page* Pages::find(std::uint64_t number, bool adds) {
  std::uint32_t* index = header_.index();
  std::uint64_t slot = scramble(number) % (2 * capacity_);
  for (; index[slot] != 0; slot = (slot + 1) % (2 * capacity_)) {
    if (pageAt(index[slot] - 1).number == number) return &pageAt(index[slot] - 1);
  }
  if (!adds || !hasRoomForAnother()) return nullptr;
  Page& page = pageAt(header_.used);
  page.number = number;
  page.dirtyEpoch = 0;
  page.isLoaded = false;
  index[slot] = ++header_.used;
  return &page;
}

bool Pages::reserve(Extent extent) {
  const Lock lock(header_);
  for (std::uint64_t number = extent.offset / pageSize; number * pageSize < extent.end();
       ++number) {
    if (find(number, true) == nullptr) return false;
  }
  return true;
}

void Pages::write(const Piece& piece, std::uint64_t epoch) {
  const Lock lock(header_);
  cutAt(pageSize, piece.extent, [&](Extent part) {
    Page* page = find(part.offset / pageSize, false);
    if (page == nullptr) throw std::logic_error("a write to a page that was not reserved");
    page->beginEpoch(epoch);
    if (part.size == pageSize) page->isLoaded = true;
    page->dirty.add({part.offset % pageSize, part.size});
    std::copy_n(piece.memory + (part.offset - piece.extent.offset), part.size,
                &page->bytes[part.offset % pageSize]);
  });
}

// One read of the file fills the piece's memory, and all of its pages that are not loaded.
void Pages::load(const Piece& piece, std::uint64_t epoch, const TargetFile& file) {
  const std::uint64_t start = piece.extent.offset / pageSize * pageSize;
  Bytes stored((piece.extent.end() - start + pageSize - 1) / pageSize * pageSize);
  file.read({start, stored.size()}, stored.data());
  std::copy_n(&stored[piece.extent.offset - start], piece.extent.size, piece.memory);
  for (std::uint64_t done = 0; done < stored.size(); done += pageSize) {
    Page* page = find((start + done) / pageSize, piece.extent.size < longAccess);
    if (page != nullptr && !page->isLoaded) page->load(epoch, &stored[done]);
  }
}

void Pages::read(const Piece& piece, std::uint64_t epoch, const TargetFile& file) {
  const Lock lock(header_);
  const auto copyLoadedPages = [&] {
    bool hasAll = true;
    cutAt(pageSize, piece.extent, [&](Extent part) {
      const Page* page = find(part.offset / pageSize, false);
      const bool has = page != nullptr && page->isLoaded;
      if (has) {
        std::copy_n(&page->bytes[part.offset % pageSize], part.size,
                    piece.memory + (part.offset - piece.extent.offset));
      }
      hasAll = hasAll && has;
    });
    return hasAll;
  };
  if (copyLoadedPages()) return;
  load(piece, epoch, file);
  copyLoadedPages();
}

bool Pages::flush(std::uint64_t epoch, const TargetFile& file) {
  const Lock lock(header_);
  std::vector<std::pair<std::uint64_t, const Page*>> pages;
  for (std::uint64_t place = 0; place < header_.used; ++place) {
    const Page& page = pageAt(place);
    if (page.dirtyEpoch == epoch) pages.emplace_back(page.number, &page);
  }
  std::sort(pages.begin(), pages.end());
  // Runs that adjoin go in one write.
  Bytes gathered(4 * longAccess);
  Extent pending;
  bool wrote = false;
  const auto writePending = [&] {
    if (pending.size == 0) return;
    file.write(pending, gathered.data());
    wrote = true;
  };
  for (const auto& entry : pages) {
    const Page& page = *entry.second;
    // The disk works on one stripe while the next is written.
    const std::uint64_t stripe = pending.offset / stripeSize;
    if (pending.size > 0 && page.number * pageSize / stripeSize != stripe) {
      writePending();
      file.beginSync({stripe * stripeSize, stripeSize});
      pending = {};
    }
    page.dirty.forEachRun(true, [&](Extent run) {
      const std::uint64_t offset = page.number * pageSize + run.offset;
      if (offset != pending.end() || pending.size + run.size > gathered.size()) {
        writePending();
        pending = {offset, 0};
      }
      std::copy_n(&page.bytes[run.offset], run.size, &gathered[pending.size]);
      pending.size += run.size;
    });
  }
  writePending();
  return wrote;
}

void Pages::drop() {
  const Lock lock(header_);
  if (header_.used == 0) return;
  std::fill_n(header_.index(), 2 * capacity_, 0);
  // The logs and the other homes may need the room.
  fallocate(*room_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            static_cast<off_t>(offset_ + offsetOfPage(0)),
            static_cast<off_t>(header_.allocated * sizeof(Page)));
  header_.used = header_.allocated = 0;
}

}  // namespace ESR::Cache
