import { readFile } from 'node:fs/promises';
import { UserError } from '../../../model/errors.ts';
import { cleanText, messageOf } from '../../../model/text.ts';
import { decode } from '../files/file.ts';
import { unreadable } from '../sources.ts';

/** `pageStarts` holds the offset in `text` of each page of a PDF, and `blankPages` the numbers of those with no text. */
export type SourceDocument = { name: string; text: string; pageStarts: number[]; blankPages: number[] };

/** Reads all the text of a PDF, or of a Markdown or other text file. */
export async function readDocument(name: string): Promise<SourceDocument> {
  const bytes = await readFile(name).catch((error) => {
    throw unreadable(name, error);
  });
  const isPdf = bytes.subarray(0, 5).toString() === '%PDF-' || /\.pdf$/i.test(name);
  const document: SourceDocument = { name, text: '', pageStarts: [], blankPages: [] };
  if (isPdf) {
    for (const page of await pagesOf(bytes, name)) {
      const number = document.pageStarts.push(document.text.length);
      if (page.trim() === '') document.blankPages.push(number);
      // Not a blank line, since a sentence can go on over the page.
      else document.text += `${cleanText(page)}\n`;
    }
  } else {
    for await (const text of decode([bytes], name)) document.text += text;
    document.text = document.text.replace(/\r\n?/g, '\n');
  }
  if (document.text.trim() !== '') return document;
  throw new UserError(
    `${name} has no text.${isPdf ? ' If it is a scan, run text recognition (OCR) on it first.' : ''}`,
  );
}

async function pagesOf(bytes: Buffer, name: string): Promise<string[]> {
  const { extractText, getDocumentProxy } = await import('unpdf');
  try {
    // At the usual verbosity, PDF.js prints warnings into the standard output.
    const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
    return (await extractText(pdf).finally(() => pdf.loadingTask.destroy())).text;
  } catch (cause) {
    throw new UserError(`${name} cannot be read as a PDF: ${messageOf(cause)}`, 400, { cause });
  }
}
