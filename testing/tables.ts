import { sql } from 'kysely';
import { listTables } from '../store/connection/catalog.ts';

/** Every row of every table, as sorted text. */
export async function allRows(db) {
  const tables = {};
  for (const { name, columns } of await listTables(db)) {
    const values = sql.join(columns.map((column) => sql.id(column)));
    const { rows } = await sql`select ${values} from ${sql.id(name)}`.execute(db);
    tables[name] = rows.map((row) => Object.values(row).map(textOf).join('|')).sort();
  }
  return tables;
}

const textOf = (value) => (Buffer.isBuffer(value) ? value.toString('latin1') : JSON.stringify(value));

/** The names of the tables in which `text` occurs. */
export async function tablesHolding(db, text) {
  const tables = Object.entries(await allRows(db));
  return tables.flatMap(([name, rows]) => (rows.some((row) => row.includes(text)) ? name : []));
}
