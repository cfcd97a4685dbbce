#include "cmd/common/xml_output.h"

#include "cmd/common/command.h"
#include "cmd/common/printable.h"

#include <ctype.h>
#include <dlfcn.h>
#include <err.h>
#include <libxml/xmlwriter.h>
#include <stdlib.h>
#include <string.h>

#define WHITE_SPACE "\t\n\r"

static struct {
    __typeof__(xmlOutputBufferCreateIO) *xmlOutputBufferCreateIO;
    __typeof__(xmlNewTextWriter) *xmlNewTextWriter;
    __typeof__(xmlFreeTextWriter) *xmlFreeTextWriter;
    __typeof__(xmlTextWriterStartDocument) *xmlTextWriterStartDocument;
    __typeof__(xmlTextWriterEndDocument) *xmlTextWriterEndDocument;
    __typeof__(xmlTextWriterStartElement) *xmlTextWriterStartElement;
    __typeof__(xmlTextWriterFullEndElement) *xmlTextWriterFullEndElement;
    __typeof__(xmlTextWriterWriteString) *xmlTextWriterWriteString;
    __typeof__(xmlTextWriterWriteFormatRaw) *xmlTextWriterWriteFormatRaw;
} xml;

static xmlTextWriter *writer;

static void *loaded(void *address)
{
    if (!address)
        errx(EXIT_FAILURE, "XML needs libxml2: %s", dlerror());
    return address;
}

#define LOAD(library, function) (xml.function = loaded(dlsym(library, #function)))

static void load(void)
{
    void *library = loaded(dlopen(LIBXML_SONAME, RTLD_LAZY));

    LOAD(library, xmlOutputBufferCreateIO);
    LOAD(library, xmlNewTextWriter);
    LOAD(library, xmlFreeTextWriter);
    LOAD(library, xmlTextWriterStartDocument);
    LOAD(library, xmlTextWriterEndDocument);
    LOAD(library, xmlTextWriterStartElement);
    LOAD(library, xmlTextWriterFullEndElement);
    LOAD(library, xmlTextWriterWriteString);
    LOAD(library, xmlTextWriterWriteFormatRaw);
}

/* A failure stays in the stream, where command_finish finds it. */
static int write_out(void *stream, const char *bytes, int count)
{
    fwrite(bytes, 1, (size_t)count, stream);
    return count;
}

static void check(int result)
{
    if (result < 0)
        errx(EXIT_FAILURE, "cannot make the XML");
}

/* What cannot stand in an element's name becomes _. */
static void start(const char *name)
{
    char *safe =
        format_text("%s%s", isalpha((unsigned char)*name) || *name == '_' ? "" : "_", name);

    for (char *at = safe; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-.", *at))
            *at = '_';
    check(xml.xmlTextWriterStartElement(writer, BAD_CAST safe));
    free(safe);
}

static void end(void)
{
    check(xml.xmlTextWriterFullEndElement(writer));
}

/* White space is written by number, which keeps both the value and the one line. */
static void write_element(const char *name, const char *value)
{
    char *safe = printable_keeping(value, WHITE_SPACE);

    start(name);
    for (char *piece = safe; *piece;) {
        char *after = piece + strcspn(piece, WHITE_SPACE);
        const char space = *after;

        *after = '\0';
        check(xml.xmlTextWriterWriteString(writer, BAD_CAST piece));
        if (space)
            check(xml.xmlTextWriterWriteFormatRaw(writer, "&#%d;", space));
        piece = space ? after + 1 : after;
    }
    end();
    free(safe);
}

void xml_output_begin(bool declared)
{
    if (writer)
        return;
    load();
    writer = need_memory(xml.xmlNewTextWriter(
        need_memory(xml.xmlOutputBufferCreateIO(write_out, NULL, stdout, NULL))));
    if (declared)
        check(xml.xmlTextWriterStartDocument(writer, NULL, NULL, NULL));
    start("Data");
}

void xml_output_object(const struct batch_status *object, const char *element,
                       const char *name_element)
{
    const char *group = NULL; /* the attribute whose resources are being written */

    start(element);
    write_element(name_element, object->name);
    for (const struct attrl *item = object->attribs; item; item = item->next) {
        if (group && (!item->resource || strcmp(group, item->name) != 0)) {
            end();
            group = NULL;
        }
        if (item->resource && !group) {
            group = item->name;
            start(group);
        }
        if (strcmp(item->name, ATTR_execport) != 0)
            write_element(item->resource ? item->resource : item->name, item->value);
    }
    if (group)
        end();
    end();
}

void xml_output_end(void)
{
    if (!writer)
        return;
    end();
    check(xml.xmlTextWriterEndDocument(writer));
    xml.xmlFreeTextWriter(writer);
    writer = NULL;
}
