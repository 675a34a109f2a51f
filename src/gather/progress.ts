/** Told how far a long read has come. Each call replaces the last, and the empty string means that it is over. */
export type Progress = (text: string) => void;
