import pytest

from hardwall.files.reading import encoded_like, read_text

TEXT = '{"name": "Señal 🙂"}\r\n'


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_is_read_and_written_back_in_its_encoding(tmp_path, encoding, mark):
    data = (mark + TEXT).encode(encoding)
    (tmp_path / "file").write_bytes(data)
    assert read_text(tmp_path / "file") == TEXT
    assert encoded_like(data, TEXT) == data


def test_another_encoding_is_refused_with_its_line(tmp_path):
    (tmp_path / "file").write_bytes("a\nñ".encode("cp1252"))
    with pytest.raises(ValueError, match="line 2, is not UTF-8"):
        read_text(tmp_path / "file")
