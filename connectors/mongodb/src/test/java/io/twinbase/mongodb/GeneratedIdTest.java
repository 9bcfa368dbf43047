package io.twinbase.mongodb;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class GeneratedIdTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"$oid": "507f1f77bcf86cd799439011"}                                 | true
          {"$binary": {"base64": "c//SZESzTGmQ6OfR38A11A==", "subType": "04"}} | true
          {"$binary": {"base64": "c//SZESzTGmQ6OfR38A11A==", "subType": "03"}} | true
          {"$binary": {"base64": "c//SZESzTGmQ6OfR38A11A==", "subType": "05"}} | false
          {"$numberInt": "7"}                                                  | false
          """)
  void onlyObjectIdsAndUuidsAreGenerated(String id, boolean generated) {
    assertThat(new BsonOnlyTypeCodec().isGeneratedId(BsonValueCodec.read(BsonValueCodec.parse(id))))
        .isEqualTo(generated);
  }
}
