"""The messages of a bag, whole or damaged."""

import weakref
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from auv_perception.camera.messages import Message
from auv_perception.errors import RecordingError, one_line
from auv_perception.files import files_in
from auv_perception.recordings.message_types import TYPES
from auv_perception.recordings.salvage import stored_messages

_STORAGE_SUFFIXES = (".mcap", ".db3", ".zstd")


def _close_all(readers: list[AnyReader]) -> None:
    for reader in readers:
        reader.close()


class BagFiles:
    """A damaged bag raises whatever its decompressor or database does, hence the broad excepts."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self._files = files_in(paths[0], _STORAGE_SUFFIXES) if paths[0].is_dir() else paths
        self._is_ros1 = paths[0].suffix.lower() in (".bag", ".active")
        self._types = get_typestore(Stores.ROS1_NOETIC) if self._is_ros1 else TYPES
        self._is_indexed = True
        self.losses: list[str] = []
        self._idle: list[AnyReader] = []
        weakref.finalize(self, _close_all, self._idle)
        try:
            with self._reader() as reader:
                self._types = reader.typestore
                self.topics = {
                    name: (str(topic.msgtype), topic.msgcount)
                    for name, topic in reader.topics.items()
                    if topic.msgcount
                }
        except Exception as error:
            self._is_indexed = False
            counts = Counter((topic, kind) for topic, kind, _ in self._salvaged())
            self.topics = {topic: (kind, count) for (topic, kind), count in counts.items()}
            if not counts:
                raise RecordingError(f"cannot read the bag {paths[0]}: {one_line(error)}") from error
            self.losses = self.losses or [
                f"{paths[0].name} has no usable index, so whatever followed its {counts.total()} messages is lost"
            ]

    @contextmanager
    def _reader(self) -> Iterator[AnyReader]:
        """Opening parses every message definition, and may unpack the whole bag, so a reader is kept for the next."""
        if self._idle:
            reader = self._idle.pop()
        else:
            # Bags from Humble and earlier carry no message definitions.
            (reader := AnyReader(self._paths, default_typestore=TYPES)).open()
        try:
            yield reader
        finally:
            self._idle.append(reader)

    def _lose(self, text: str) -> None:
        if text not in self.losses:
            self.losses.append(text)

    def _salvaged(self) -> Iterator[tuple[str, str, bytes]]:
        for path in self._files:
            count = 0
            try:
                for count, stored in enumerate(stored_messages(path), 1):  # noqa: B007 - for the message below
                    yield stored
            except Exception as error:
                self._lose(
                    f"{path.name} is cut off or damaged ({one_line(error)}): "
                    f"its first {count} messages are whole, the rest is lost"
                )

    def _stored(self, topics: Collection[str]) -> Iterator[tuple[str, str, bytes]]:
        count = 0
        if self._is_indexed:
            try:
                with self._reader() as reader:
                    for connection, _, data in reader.messages(
                        [item for item in reader.connections if item.topic in topics]
                    ):
                        count += 1
                        yield connection.topic, connection.msgtype, data
                return
            except Exception as error:
                self._lose(
                    f"{self._paths[0].name} is damaged after {count} messages ({one_line(error)}), and the rest is lost"
                )
        else:
            yield from (stored for stored in self._salvaged() if stored[0] in topics)

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Message | None]]:
        """In the order of recording; None for a message that cannot be decoded."""
        decode = self._types.deserialize_ros1 if self._is_ros1 else self._types.deserialize_cdr
        for topic, kind, data in self._stored(topics) if topics else ():
            try:
                message = decode(data, kind)
            except Exception:
                message = None
            yield topic, message

    def first(self, topic: str) -> Message | None:
        return next((message for _, message in islice(self.messages([topic]), 10) if message is not None), None)
