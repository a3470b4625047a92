//! An image's `/etc/passwd` and `/etc/group`.

use super::table::FileTable;

pub struct User<'a> {
    pub name: &'a str,
    pub uid: u32,
    pub gid: u32,
    pub home: &'a str,
}

#[derive(Clone, Copy)]
pub struct Accounts<'a>(pub &'a FileTable);

impl<'a> Accounts<'a> {
    fn rows(self, path: &str) -> impl Iterator<Item = Vec<&'a str>> {
        let text = self.0.find(path).and_then(|id| self.0.file(id).text.as_deref());
        text.unwrap_or_default().lines().map(|line| line.trim().split(':').collect())
    }

    fn users(self) -> impl Iterator<Item = User<'a>> {
        self.rows("/etc/passwd").filter_map(|row| {
            let (uid, gid) = (row.get(2)?.parse().ok()?, row.get(3)?.parse().ok()?);
            Some(User { name: row[0], uid, gid, home: row.get(5).copied().unwrap_or_default() })
        })
    }

    pub fn user(self, uid: u32) -> Option<User<'a>> {
        self.users().find(|user| user.uid == uid)
    }

    /// Takes an image's `USER`. The kubelet passes on its number or its name, and never its group.
    pub fn uid(self, user: &str) -> Option<u32> {
        let user = user.split(':').next().unwrap_or_default();
        let listed = || self.users().find(|known| known.name == user).map(|known| known.uid);
        user.parse().ok().or_else(listed).or(matches!(user, "" | "root").then_some(0))
    }

    pub fn groups_of(self, user: &str) -> impl Iterator<Item = u32> {
        let lists_user = move |row: &Vec<&str>| row.get(3).is_some_and(|all| all.split(',').any(|name| name == user));
        self.rows("/etc/group").filter(lists_user).filter_map(|row| row.get(2)?.parse().ok())
    }
}
