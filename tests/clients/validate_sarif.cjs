// Prints each way in which a file departs from the SARIF 2.1.0 schema.
const fs = require("node:fs");
const Ajv = require("ajv");
const schema = require("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");

const ajv = new Ajv({ allErrors: true, schemaId: "auto", validateSchema: false, format: "full" });
if (!ajv.validate(schema, JSON.parse(fs.readFileSync(process.argv[2], "utf8")))) {
  console.log(ajv.errorsText());
}
