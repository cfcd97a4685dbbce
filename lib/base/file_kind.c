#include "lib/base/file_kind.h"

#include <string.h>

#define AT(offset, bytes) offset, bytes, sizeof(bytes) - 1
#define ZIP_FIRST_NAME 30
#define OFFICE "an office document: save a table as CSV, and anything else as plain text"

/* The first match counts. */
static const struct signature {
    size_t offset;
    const char *bytes;
    size_t length;
    const char *kind;
} signatures[] = {
    { AT(0, "\x1f\x8b"), "compressed with gzip: unpack it with gunzip" },
    { AT(0, "\x1f\x9d"), "compressed with compress (.Z): unpack it with gunzip" },
    { AT(4, "1AY&SY"), "compressed with bzip2: unpack it with bunzip2" },
    { AT(0, "\3757zXZ\0"), "compressed with xz: unpack it with unxz" },
    { AT(0, "\x5d\0\0"), "compressed with lzma: unpack it with unlzma" },
    { AT(0, "\x28\xb5\x2f\xfd"), "compressed with zstd: unpack it with unzstd" },
    { AT(0, "\x04\x22\x4d\x18"), "compressed with lz4: unpack it with unlz4" },
    { AT(0, "LZIP\1"), "compressed with lzip: unpack it with lzip -d" },
    { AT(0, "\x89LZO"), "compressed with lzop: unpack it with lzop -d" },
    { AT(0, "7z\xbc\xaf"), "a 7-Zip archive: unpack it" },
    { AT(0, "Rar!\x1a"), "a RAR archive: unpack it" },
    { AT(257, "ustar\0"), "a tar archive: unpack it" },
    { AT(257, "ustar  \0"), "a tar archive: unpack it" },
    { AT(ZIP_FIRST_NAME, "[Content_Types].xml"), OFFICE },
    { AT(ZIP_FIRST_NAME, "mimetypeapplication/vnd.oasis"), OFFICE },
    { AT(0, "\xd0\xcf\x11\xe0"), OFFICE },
    { AT(0, "PK\3\4"), "a zip archive: unpack it, or save a workbook as CSV" },
    { AT(0, "{\\rtf"), "rich text (RTF): save it as plain text" },
    { AT(0, "%PDF-"), "a PDF document, and not plain text" },
    { AT(0, "\xff\xfe\0\0"), "UTF-32 text: save it as UTF-8" },
    { AT(0, "\0\0\xfe\xff"), "UTF-32 text: save it as UTF-8" },
    { AT(0, "\xff\xfe"), "UTF-16 text: save it as UTF-8" },
    { AT(0, "\xfe\xff"), "UTF-16 text: save it as UTF-8" },
};

const char *file_kind(const char *head, size_t length)
{
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        const struct signature *known = &signatures[i];

        if (length >= known->offset + known->length &&
            memcmp(head + known->offset, known->bytes, known->length) == 0)
            return known->kind;
    }
    return NULL;
}
