"""Worked examples for a small model, by kind of answer. Each kind is a fixed prefix that a server can cache."""
# ruff: noqa: E501

from typing import Literal, NamedTuple

Kind = Literal["boolean", "number", "item", "list"]


class Example(NamedTuple):
    question: str
    pandas: str
    sql: str


class Lesson(NamedTuple):
    columns: str
    examples: tuple[Example, ...]


_BOOKS = "title ('Dune', ...), author ('Lem', ...), genre ('Crime', 'Poetry'), pages (number), price (number), published (date), signed (True/False)"
_PETS = (
    "name ('Rex', ...), kind ('dog', 'cat'), town ('Oslo', ...), age (number), weight (number), adopted (0/1)"
)

LESSONS: dict[Kind, tuple[Lesson, ...]] = {
    "boolean": (
        Lesson(
            _BOOKS,
            (
                Example(
                    "Is there a book with more than 900 pages?",
                    "len(df[df['pages'] > 900]) > 0",
                    "SELECT COUNT(*) > 0 FROM df WHERE pages > 900",
                ),
                Example(
                    "Was the longest book written by Lem?",
                    "df.nlargest(1, 'pages')['author'].iloc[0] == 'Lem'",
                    "SELECT (SELECT author FROM df ORDER BY pages DESC LIMIT 1) = 'Lem'",
                ),
                Example(
                    "Are all the books signed?",
                    "(df['signed'] == True).all()",
                    "SELECT BOOL_AND(COALESCE(signed = TRUE, FALSE)) FROM df",
                ),
                Example(
                    "No book costs less than 3.",
                    "len(df[df['price'] < 3]) == 0",
                    "SELECT COUNT(*) = 0 FROM df WHERE price < 3",
                ),
            ),
        ),
        Lesson(
            _PETS,
            (
                Example(
                    "Is the average age above 6?",
                    "df['age'].mean() > 6",
                    "SELECT (SELECT AVG(age) FROM df) > 6",
                ),
                Example(
                    "Has the youngest pet been adopted?",
                    "df.nsmallest(1, 'age')['adopted'].iloc[0] == 1",
                    "SELECT (SELECT adopted FROM df ORDER BY age ASC LIMIT 1) = 1",
                ),
                Example(
                    "Were any cats from Oslo adopted?",
                    "len(df[(df['kind'] == 'cat') & (df['town'] == 'Oslo') & (df['adopted'] == 1)]) > 0",
                    "SELECT COUNT(*) > 0 FROM df WHERE kind = 'cat' AND town = 'Oslo' AND adopted = 1",
                ),
            ),
        ),
    ),
    "number": (
        Lesson(
            _BOOKS,
            (
                Example("How many books are there?", "len(df)", "SELECT COUNT(*) FROM df"),
                Example(
                    "How many different authors are there?",
                    "df['author'].nunique()",
                    "SELECT COUNT(DISTINCT author) FROM df",
                ),
                Example(
                    "How many pages does Dune have?",
                    "df[df['title'] == 'Dune']['pages'].iloc[0]",
                    "SELECT pages FROM df WHERE title = 'Dune'",
                ),
                Example(
                    "How many books were published in 1999?",
                    "len(df[df['published'].dt.year == 1999])",
                    "SELECT COUNT(*) FROM df WHERE YEAR(published) = 1999",
                ),
                Example(
                    "What is the total price of the crime books?",
                    "df[df['genre'] == 'Crime']['price'].sum()",
                    "SELECT SUM(price) FROM df WHERE genre = 'Crime'",
                ),
            ),
        ),
        Lesson(
            _PETS,
            (
                Example(
                    "What is the average age of the pets?", "df['age'].mean()", "SELECT AVG(age) FROM df"
                ),
                Example(
                    "How many pets have been adopted?",
                    "len(df[df['adopted'] == 1])",
                    "SELECT COUNT(*) FROM df WHERE adopted = 1",
                ),
                Example(
                    "How many dogs are older than 8?",
                    "len(df[(df['kind'] == 'dog') & (df['age'] > 8)])",
                    "SELECT COUNT(*) FROM df WHERE kind = 'dog' AND age > 8",
                ),
            ),
        ),
    ),
    "item": (
        Lesson(
            _BOOKS,
            (
                Example("What is the highest price?", "df['price'].max()", "SELECT MAX(price) FROM df"),
                Example(
                    "Who wrote Dune?",
                    "df[df['title'] == 'Dune']['author'].iloc[0]",
                    "SELECT author FROM df WHERE title = 'Dune'",
                ),
                Example(
                    "Which author has the most books?",
                    "df['author'].value_counts().idxmax()",
                    "SELECT author FROM df GROUP BY ALL ORDER BY COUNT(*) DESC LIMIT 1",
                ),
                Example(
                    "What is the genre of the oldest book?",
                    "df.nsmallest(1, 'published')['genre'].iloc[0]",
                    "SELECT genre FROM df ORDER BY published ASC LIMIT 1",
                ),
                Example(
                    "Which genre has the lowest average price?",
                    "df.groupby('genre')['price'].mean().idxmin()",
                    "SELECT genre FROM df GROUP BY ALL ORDER BY AVG(price) ASC LIMIT 1",
                ),
            ),
        ),
        Lesson(
            _PETS,
            (
                Example(
                    "What is the most common town among adopted pets?",
                    "df[df['adopted'] == 1]['town'].value_counts().idxmax()",
                    "SELECT town FROM df WHERE adopted = 1 GROUP BY ALL ORDER BY COUNT(*) DESC LIMIT 1",
                ),
                Example("What is the age of the youngest pet?", "df['age'].min()", "SELECT MIN(age) FROM df"),
                Example(
                    "Which pet is the heaviest?",
                    "df.nlargest(1, 'weight')['name'].iloc[0]",
                    "SELECT name FROM df ORDER BY weight DESC LIMIT 1",
                ),
            ),
        ),
    ),
    "list": (
        Lesson(
            _BOOKS,
            (
                Example(
                    "What are the 4 highest prices?",
                    "df.nlargest(4, 'price')['price'].tolist()",
                    "SELECT price FROM df ORDER BY price DESC LIMIT 4",
                ),
                Example(
                    "Name the 3 oldest books.",
                    "df.nsmallest(3, 'published')['title'].tolist()",
                    "SELECT title FROM df ORDER BY published ASC LIMIT 3",
                ),
                Example(
                    "Which 2 authors have the most books?",
                    "df['author'].value_counts().nlargest(2).index.tolist()",
                    "SELECT author FROM df GROUP BY ALL ORDER BY COUNT(*) DESC LIMIT 2",
                ),
                Example(
                    "List the top 5 authors by total pages.",
                    "df.groupby('author')['pages'].sum().nlargest(5).index.tolist()",
                    "SELECT author FROM df GROUP BY ALL ORDER BY SUM(pages) DESC LIMIT 5",
                ),
            ),
        ),
        Lesson(
            _PETS,
            (
                Example(
                    "What are the 3 least common towns?",
                    "df['town'].value_counts().nsmallest(3).index.tolist()",
                    "SELECT town FROM df GROUP BY ALL ORDER BY COUNT(*) ASC LIMIT 3",
                ),
                Example(
                    "What are the weights of the 2 youngest adopted pets?",
                    "df[df['adopted'] == 1].nsmallest(2, 'age')['weight'].tolist()",
                    "SELECT weight FROM df WHERE adopted = 1 ORDER BY age ASC LIMIT 2",
                ),
                Example(
                    "Which are the 6 heaviest pets?",
                    "df.nlargest(6, 'weight')['name'].tolist()",
                    "SELECT name FROM df ORDER BY weight DESC LIMIT 6",
                ),
            ),
        ),
    ),
}
