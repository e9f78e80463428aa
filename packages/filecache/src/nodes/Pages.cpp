#include "nodes/Pages.hpp"

#include "ESR_Errors.hpp"
#include "comm/Hash.hpp"
#include "nodes/ByteSet.hpp"

namespace ESR::Cache {

// The index follows it: a hash table with twice as many entries as there can be pages.
struct Pages::Header {
  struct Entry {
    std::uint64_t number;
    std::uint64_t placePlusOne;
  };

  pthread_mutex_t mutex;
  std::uint64_t used;
  std::uint64_t allocated;

  Entry* index() { return reinterpret_cast<Entry*>(this + 1); }
};

struct Pages::Page {
  std::uint64_t number;
  std::uint64_t dirtyEpoch;  // `dirty` counts only in that one
  bool isLoaded;             // the bytes that are not dirty are the file's
  alignas(PoolFormat::alignment) ByteSet<pageSize> dirty;
  std::array<std::byte, pageSize> bytes;

  Extent inFile(Extent run) const { return {number * pageSize + run.offset, run.size}; }

  void load(std::uint64_t epoch, const TargetFile& file) {
    if (dirtyEpoch == epoch) {
      Bytes stored(pageSize);
      file.read(inFile({0, pageSize}), stored.data());
      dirty.forEachRun(false, [&](Extent run) {
        std::copy_n(&stored[run.offset], run.size, &bytes[run.offset]);
      });
    } else {
      file.read(inFile({0, pageSize}), bytes.data());
    }
    isLoaded = true;
  }
};

class Pages::Lock {
 public:
  explicit Lock(Header& header) : mutex_(header.mutex) {
    const int error = pthread_mutex_lock(&mutex_);
    // Unlocked like this, the mutex fails everyone from now on.
    if (error == EOWNERDEAD) pthread_mutex_unlock(&mutex_);
    if (error != 0) throw ProcessFailure();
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
  return PoolFormat::aligned(sizeof(Header) + 2 * capacity * sizeof(Header::Entry));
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
  if (header_.used == capacity_) return false;
  if (header_.used == header_.allocated) {
    reserveRoom(room_, offset_ + offsetOfPage(header_.used), sizeof(Page));
    ++header_.allocated;
  }
  return true;
} catch (const SystemError&) {
  return false;
}

Pages::Page* Pages::find(std::uint64_t number, bool adds) {
  Header::Entry* index = header_.index();
  std::uint64_t slot = scramble(number) % (2 * capacity_);
  for (; index[slot].placePlusOne != 0; slot = (slot + 1) % (2 * capacity_)) {
    if (index[slot].number == number) return &pageAt(index[slot].placePlusOne - 1);
  }
  if (!adds || !hasRoomForAnother()) return nullptr;
  Page& page = pageAt(header_.used);
  page.number = number;
  page.dirtyEpoch = 0;
  page.isLoaded = false;
  index[slot] = {number, ++header_.used};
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
    if (page->dirtyEpoch != epoch) page->dirty.clear();
    page->dirtyEpoch = epoch;
    page->dirty.add({part.offset % pageSize, part.size});
    std::copy_n(piece.memory + (part.offset - piece.extent.offset), part.size,
                &page->bytes[part.offset % pageSize]);
  });
}

void Pages::read(const Piece& piece, std::uint64_t epoch, const TargetFile& file) {
  const Lock lock(header_);
  cutAt(pageSize, piece.extent, [&](Extent part) {
    std::byte* to = piece.memory + (part.offset - piece.extent.offset);
    // A long read gains nothing from new pages, and would take the room of the small ones.
    Page* page = find(part.offset / pageSize, part.size < pageSize);
    if (page == nullptr) return file.read(part, to);
    if (!page->isLoaded) page->load(epoch, file);
    std::copy_n(&page->bytes[part.offset % pageSize], part.size, to);
  });
}

bool Pages::flush(std::uint64_t epoch, const TargetFile& file) {
  const Lock lock(header_);
  std::vector<Page*> written;
  for (std::uint64_t place = 0; place < header_.used; ++place) {
    if (pageAt(place).dirtyEpoch == epoch) written.push_back(&pageAt(place));
  }
  std::sort(written.begin(), written.end(),
            [](const Page* a, const Page* b) { return a->number < b->number; });
  for (Page* page : written) {
    page->dirty.forEachRun(true, [&](Extent run) {
      file.write(page->inFile(run), &page->bytes[run.offset]);
      if (run.size == pageSize) page->isLoaded = true;
    });
  }
  return !written.empty();
}

void Pages::drop() {
  const Lock lock(header_);
  if (header_.used == 0) return;
  std::fill_n(header_.index(), 2 * capacity_, Header::Entry{});
  // The logs and the other homes may need the room.
  fallocate(*room_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
            static_cast<off_t>(offset_ + offsetOfPage(0)),
            static_cast<off_t>(header_.allocated * sizeof(Page)));
  header_.used = header_.allocated = 0;
}

}  // namespace ESR::Cache
