/* read_floor ANCHOR RANKS: the floor for any analyzer on libotf2. Reads every event of locations 0 to RANKS -
 * 1 on one core, does nothing with them, and prints their number. */
#include <inttypes.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>

static OTF2_CallbackCode ignore(OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *data,
                                OTF2_AttributeList *attributes, OTF2_RegionRef region)
{
    (void)location, (void)time, (void)position, (void)data, (void)attributes, (void)region;
    return OTF2_CALLBACK_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: read_floor ANCHOR RANKS\n", stderr);
        return 2;
    }
    const OTF2_LocationRef ranks = strtoull(argv[2], NULL, 10);
    OTF2_Reader *reader = OTF2_Reader_Open(argv[1]);
    if (!reader)
        return 1;
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, ignore);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, ignore);
    OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    for (OTF2_LocationRef rank = 0; rank < ranks; rank++)
        OTF2_Reader_SelectLocation(reader, rank);
    OTF2_Reader_OpenEvtFiles(reader);
    uint64_t total = 0, count;
    for (OTF2_LocationRef rank = 0; rank < ranks; rank++) {
        OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, rank);
        OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, NULL);
        if (OTF2_Reader_ReadAllLocalEvents(reader, events, &count) != OTF2_SUCCESS)
            return 1;
        total += count;
        OTF2_Reader_CloseEvtReader(reader, events);
    }
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    OTF2_Reader_Close(reader);
    printf("%" PRIu64 "\n", total);
    return 0;
}
